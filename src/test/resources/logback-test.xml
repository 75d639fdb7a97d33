<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.millrace" level="${millrace.test.log:-INFO}"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
