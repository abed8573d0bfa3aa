# Build from the repository's root: docker build -f deploy/Dockerfile -t clearbayes .
FROM python:3.11-slim

WORKDIR /source
COPY requirements.txt requirements-meaning.txt ./
RUN pip install --no-cache-dir -r requirements.txt
RUN pip install --no-cache-dir --only-binary :all: -r requirements-meaning.txt \
    || echo "The libraries for meaning could not be installed here. Everything else works without them."
COPY pyproject.toml README.md ./
COPY nbsite nbsite
COPY classifier classifier
COPY templates templates
COPY static static
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --uid 10001 clearbayes \
    && install -d -o clearbayes -m 700 /data

USER clearbayes
WORKDIR /data
ENV CLEARBAYES_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["clearbayes"]
CMD ["serve", "--host", "0.0.0.0"]
