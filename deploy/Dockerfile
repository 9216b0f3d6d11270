# From the repository's root: docker build -f deploy/Dockerfile -t followspot .
FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/followspot
COPY requirements/kafka.txt requirements/
RUN /opt/followspot/bin/pip install --no-cache-dir --require-hashes -r requirements/kafka.txt
COPY pyproject.toml README.md LICENSE ./
COPY pipeline pipeline
COPY live_ui live_ui
COPY cli cli
RUN /opt/followspot/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
# Redis is for a container that runs alone. With FOLLOWSPOT_REDIS it is not started.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /data followspot
COPY --from=build /opt/followspot /opt/followspot
ENV PATH=/opt/followspot/bin:$PATH \
    FOLLOWSPOT_HOST=0.0.0.0 \
    FOLLOWSPOT_PORT=7768 \
    FOLLOWSPOT_DATA_DIR=/data \
    FOLLOWSPOT_NO_DISCOVER=1 \
    FOLLOWSPOT_NO_OPEN=1 \
    FOLLOWSPOT_LOG_FORMAT=json
USER 10001
VOLUME /data
EXPOSE 7768
HEALTHCHECK --interval=10s --start-period=30s CMD ["python", "-c", "import http.client, os; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['FOLLOWSPOT_PORT']), timeout=5); server.request('GET', '/readyz'); raise SystemExit(server.getresponse().status != 200)"]
ENTRYPOINT ["followspot"]
CMD ["serve"]
