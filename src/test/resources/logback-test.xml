<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <appender name="leaks" class="dev.millrace.testing.LeakCheck$Reports"/>
  <logger name="io.netty.util.ResourceLeakDetector" level="ERROR">
    <appender-ref ref="leaks"/>
  </logger>
  <logger name="dev.millrace" level="${millrace.test.log:-INFO}"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
