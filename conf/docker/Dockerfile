# From the project's root, with the jar built:
#   docker build -f conf/docker/Dockerfile -t millrace .
FROM eclipse-temurin:17-jre

RUN useradd --uid 10001 --no-create-home millrace && install -d -o millrace /data
COPY --chmod=644 target/millrace.jar /millrace.jar
USER 10001

ENV MILLRACE_HOST=0.0.0.0
ENV MILLRACE_DATA_DIR=/data
# The rest of the container's limit is for direct memory, the JVM itself and the page cache.
ENV JDK_JAVA_OPTIONS="-XX:MaxRAMPercentage=40 -XX:+ExitOnOutOfMemoryError"

VOLUME /data
EXPOSE 9092 8080
# In bash, so that it needs no HTTP client in the image.
HEALTHCHECK --interval=5s --start-period=120s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${MILLRACE_HTTP_PORT:-8080} && printf 'GET /health/ready HTTP/1.0\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200 '"]

ENTRYPOINT ["java", "-jar", "/millrace.jar"]
CMD ["serve"]
