FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/dreaming \
    && /opt/dreaming/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
# The nightly pass asks git what became of the files that entries name.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 dreaming \
    && install --directory --owner dreaming --mode 700 /data /models
COPY --from=build /opt/dreaming /opt/dreaming
ENV PATH=/opt/dreaming/bin:$PATH \
    DREAMING_HOME=/data \
    FASTEMBED_CACHE_PATH=/models \
    PYTHONUNBUFFERED=1
USER dreaming
WORKDIR /home/dreaming
VOLUME /data /models
EXPOSE 8000
CMD ["dreaming", "serve", "--host", "0.0.0.0", "--port", "8000"]
