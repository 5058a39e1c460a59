# From the root of the checkout: docker build -f deploy/Dockerfile -t havuz .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    deploy/package standalone \
    && mkdir /opt/havuz \
    && tar -xzf target/dist/havuz-*.tar.gz --strip-components=1 -C /opt/havuz

FROM debian:12-slim
COPY --from=build /opt/havuz /opt/havuz
ENV PATH=/opt/havuz/bin:/opt/havuz/runtime/bin:$PATH \
    LANG=C.UTF-8 \
    LISTEN_ADDR=* \
    MAX_CLIENT_CONN=1000
# Any other uid works as well.
USER 65532:65532
EXPOSE 6432
# Lets transactions finish. TERM would wait for clients, which an application's pool keeps open.
STOPSIGNAL SIGINT
ENTRYPOINT ["havuz"]
CMD ["--env"]
