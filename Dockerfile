FROM python:3.13-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN python -m venv /opt/engrain && /opt/engrain/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.13-slim
COPY --from=build /opt/engrain /opt/engrain
RUN useradd --uid 10001 --create-home engrain && install -d -o engrain /data
USER 10001
ENV PATH=/opt/engrain/bin:$PATH ENGRAIN_DB=/data/engrain.db ENGRAIN_MODEL_DIR=/data/models
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/health')"]
ENTRYPOINT ["engrain"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8765"]
