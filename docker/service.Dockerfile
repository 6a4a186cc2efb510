# The service. Build it from the repository's root: docker build -f docker/service.Dockerfile -t drover .
ARG BASE=node:22-trixie-slim

FROM ${BASE} AS build
# For SQLite, where no prebuilt one can be fetched.
ARG PACKAGES="g++ make python3"
RUN dpkg -s ${PACKAGES} >/dev/null 2>&1 || { apt-get update && apt-get install -y --no-install-recommends ${PACKAGES}; }
WORKDIR /app
COPY . .
RUN node scripts/bootstrap.mjs && npm prune --omit=dev --offline --no-audit --no-fund

FROM ${BASE}
ARG PACKAGES="ca-certificates docker-cli git kubectl tini"
RUN dpkg -s ${PACKAGES} >/dev/null 2>&1 || { \
      apt-get update && apt-get install -y --no-install-recommends ${PACKAGES} && rm -rf /var/lib/apt/lists/*; }
COPY --from=build /app /app
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/drover && install -d -o 1000 -g 1000 /var/lib/drover

ENV XDG_DATA_HOME=/var/lib/drover/data XDG_CACHE_HOME=/var/lib/drover/cache
USER 1000:1000
EXPOSE 7420
ENTRYPOINT ["tini", "--", "drover"]
CMD ["serve", "--host", "0.0.0.0"]
