# The light install, serving the folder that is mounted at /data. See docs/serving.md.
FROM python:3.12-slim
WORKDIR /app
COPY requirements-serving.txt .
RUN pip install --no-cache-dir -r requirements-serving.txt
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir --no-deps . && useradd --uid 1000 samesense
USER samesense
EXPOSE 8000
ENTRYPOINT ["samesense", "serve", "--host", "0.0.0.0"]
CMD ["/data/desk"]
