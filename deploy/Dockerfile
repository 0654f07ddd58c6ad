# One image for every service. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t deuce:local .
#
# The runtime image needs bash, coreutils and a glibc no older than the build image's.
ARG BUILD_IMAGE=docker.io/library/rust:1.100-trixie
ARG RUNTIME_IMAGE=docker.io/library/debian:trixie-slim

FROM ${BUILD_IMAGE} AS tools
RUN cargo install --locked cargo-chef --version 0.1.78
WORKDIR /src
COPY .cargo .cargo

FROM tools AS recipe
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo chef prepare --recipe-path recipe.json

# The recipe changes only with the manifests, so a change to the code keeps the dependencies' layer.
FROM tools AS build
COPY --from=recipe /src/recipe.json ./
RUN cargo chef cook --release --recipe-path recipe.json
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo build --release --locked

FROM ${RUNTIME_IMAGE}
RUN install -d -m 0700 -o 65532 -g 65532 /var/lib/deuce
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --chmod=0755 deploy/bin/* /usr/local/bin/
COPY --from=build /src/target/release/deuce /usr/local/bin/
USER 65532:65532
ENV DEUCE_LISTEN=0.0.0.0:8080
ENV DEUCE_DATA_DIR=/var/lib/deuce
EXPOSE 8080
ENTRYPOINT ["deuce"]
CMD ["serve"]
