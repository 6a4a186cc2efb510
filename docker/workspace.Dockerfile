# The image that workspaces run in. `drover setup --image NAME` builds it with the pinned CLIs in toolkit/.
ARG BASE=node:22-trixie-slim
FROM ${BASE}

ARG PACKAGES="ca-certificates curl g++ git jq less make patch procps python3 python3-pip python3-venv ripgrep unzip xz-utils"
RUN dpkg -s ${PACKAGES} >/dev/null 2>&1 || { \
      apt-get update && apt-get install -y --no-install-recommends ${PACKAGES} && rm -rf /var/lib/apt/lists/*; }

COPY toolkit /opt/drover/toolkit

# The bridge runs on this Node. An image without the label is lent one.
LABEL drover.node=/usr/local/bin/node
USER 1000:1000
WORKDIR /workspace
