<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.redishot</groupId>
    <artifactId>redis-hot-parent</artifactId>
    <version>3.0.0</version>
  </parent>
  <artifactId>redis-hot-tests</artifactId>

  <name>redis-hot tests</name>
  <description>The programs that tests/clients runs. They are not published.</description>

  <properties>
    <spring-boot.version>${newest-spring-boot.version}</spring-boot.version>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.install.skip>true</maven.install.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.redishot</groupId>
      <artifactId>redis-hot-test-libraries</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
    </dependency>
    <dependency>
      <groupId>io.redishot</groupId>
      <artifactId>redis-hot-spring-boot-starter</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.redishot</groupId>
      <artifactId>redis-hot-junit</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
