# docker compose -f docker/compose.yaml up
#
# Workspaces are containers beside the service, and mount parts of its volume. So the service has the engine's socket,
# and sees the volume at the path that the engine does.
name: drover

x-drover: &drover
  image: ${DROVER_SERVICE_IMAGE:-localhost/drover}
  pull_policy: never
  # For the socket. Workspaces run as nobody.
  user: "0:0"
  volumes:
    - ${DROVER_ENGINE_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    - state:${DROVER_VOLUME_PATH:-/var/lib/docker/volumes/drover_state/_data}
  environment:
    XDG_DATA_HOME: ${DROVER_VOLUME_PATH:-/var/lib/docker/volumes/drover_state/_data}/data
    XDG_CACHE_HOME: ${DROVER_VOLUME_PATH:-/var/lib/docker/volumes/drover_state/_data}/cache
    DROVER_TOKEN:
    DROVER_DEMO:
    DROVER_BASE_IMAGE:

services:
  # Installs the CLIs and builds the workspace image, once.
  setup:
    <<: *drover
    build:
      context: ${DROVER_SOURCE:-..}
      dockerfile: docker/service.Dockerfile
      args:
        BASE: ${DROVER_BASE_IMAGE:-node:22-trixie-slim}
    command: setup --backend docker ${DROVER_RUNTIMES:-}

  drover:
    <<: *drover
    depends_on:
      setup: { condition: service_completed_successfully }
    ports:
      - 127.0.0.1:${DROVER_PORT:-7420}:7420
    restart: unless-stopped
    # Longer than a drain.
    stop_grace_period: 40s

volumes:
  state:
