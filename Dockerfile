# See docs/operate/serving.md. Without AGENT_CREDENTIALS, the server makes a token and prints it.
FROM python:3.13-slim

COPY . /src
RUN pip install --no-cache-dir "/src[postgres,s3]" && rm -rf /src \
    && useradd --uid 1000 --create-home graphkb \
    && install -d -m 700 -o graphkb -g graphkb /data

USER graphkb
# The model and the token go into the volume too, or each new container would download one and change the other.
ENV GRAPHKB_STORE=/data HF_HOME=/data/models XDG_STATE_HOME=/data/state
VOLUME /data
EXPOSE 3100
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:3100/health')"]
ENTRYPOINT ["graphkb"]
CMD ["serve", "--http", "--host", "0.0.0.0"]
