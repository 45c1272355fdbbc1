# Built on an older Debian than the server's image, so that the library's glibc is there.
FROM rust:1-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends "libclang-dev=1:14.*"
WORKDIR /redis-hot
COPY . .
RUN cargo build --release --locked --lib

FROM redis:8
# From Redis 8, the image's entry point loads every module in this directory, so a
# configuration file must have no loadmodule line for it.
COPY --from=build /redis-hot/target/release/libredis_hot.so /usr/local/lib/redis/modules/
