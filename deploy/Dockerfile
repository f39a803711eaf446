# Kriger's server, for the manifests beside this file. From the checkout's root:
#
#   docker build --file deploy/Dockerfile --tag REGISTRY/kriger:1 .

FROM docker.io/library/debian:12 AS build
WORKDIR /src
COPY . .
RUN scripts/setup && scripts/build

FROM docker.io/library/debian:12-slim AS kubectl
# It should be within one minor release of the cluster.
ARG KUBECTL_VERSION=v1.34.3
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
RUN url="https://dl.k8s.io/release/$KUBECTL_VERSION/bin/linux/$(dpkg --print-architecture)/kubectl" \
    && curl --fail --silent --show-error --location --output /kubectl "$url" \
    && echo "$(curl --fail --silent --show-error --location "$url.sha256")  /kubectl" | sha256sum --check \
    && chmod 755 /kubectl

FROM docker.io/library/debian:12-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client rclone \
        libabsl20220623 libarchive13 libgrpc++1.51 libgrpc29 libnlopt0 libprotobuf32 libre2-9 \
        libsqlite3-0 libssl3 libyaml-0-2 \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home kriger \
    && install --directory --owner kriger --group kriger /data
COPY --from=kubectl /kubectl /usr/local/bin/
COPY --from=build /src/build/bin/kriger /src/build/bin/kriger-supervisor /usr/local/bin/
COPY --from=build /src/build/lib/libkriger_gp_*.so /usr/local/lib/kriger/
USER 10001:10001
ENV KRIGER_HOME=/data/home
WORKDIR /data
ENTRYPOINT ["kriger"]
CMD ["--help"]
