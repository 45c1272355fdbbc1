# Any Debian-based image of Redis or Valkey, such as valkey/valkey:9.
ARG BASE=redis:8

# Built on an older Debian than the server's image, so that the library's glibc is there.
FROM rust:1-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends "libclang-dev=1:14.*"
WORKDIR /redis-hot
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY cli cli
RUN cargo build --release --locked

# For an init container: `--target library`. It copies the library into a volume at /modules.
FROM busybox:1.37 AS library
COPY --from=build /redis-hot/target/release/libredis_hot.so /
USER 65534
CMD ["cp", "/libredis_hot.so", "/modules/"]

# hadolint ignore=DL3006
FROM ${BASE}
COPY --from=build /redis-hot/target/release/libredis_hot.so /usr/lib/redis/modules/
COPY --from=build /redis-hot/target/release/redis-hot /usr/local/bin/
# With these, `redis-hot sync` can check a database's certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY deploy/server-with-module /usr/local/libexec/
# Charts and test tools bypass the entry point, so the server's own command loads the module. The command must keep
# its path, because the entry point of the Redis image drops root's rights only for that path.
RUN server=$(readlink -f "$(command -v valkey-server || command -v redis-server)") \
    && mv "$server" /usr/local/libexec/ \
    && mv /usr/local/libexec/server-with-module "$server" \
    && redis-hot --version
