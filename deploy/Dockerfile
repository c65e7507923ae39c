# From the project's root: docker build -f deploy/Dockerfile -t disablebot .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/disablebot \
    && /opt/disablebot/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /data disablebot \
    && install -d -o disablebot -g disablebot -m 700 /data
COPY --from=build /opt/disablebot /opt/disablebot
ENV PATH=/opt/disablebot/bin:$PATH DISABLEBOT_DATA_DIR=/data DISABLEBOT_HOST=0.0.0.0 DISABLEBOT_PORT=8000
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"DISABLEBOT_PORT\"]}/healthz')"]
# tini reaps the helpers that git leaves behind.
ENTRYPOINT ["tini", "--", "disablebot"]
CMD ["serve"]
