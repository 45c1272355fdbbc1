package io.redishot.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** A run of {@code redis-hot serve}. It ends with this JVM at the latest. */
record ServerProcess(Process process, URI url) {
  static ServerProcess start(List<String> options) {
    String program = System.getenv().getOrDefault("HOT_PROGRAM", "redis-hot");
    var command = new ArrayList<>(List.of(program, "serve", "--until-stdin-closes", "--"));
    command.addAll(options);
    try {
      Process process = new ProcessBuilder(command).start();
      String url = process.inputReader(UTF_8).readLine();
      if (url == null) {
        String cause = new String(process.getErrorStream().readAllBytes(), UTF_8);
        throw new IllegalStateException("redis-hot serve failed: " + cause.strip());
      }
      return new ServerProcess(process, URI.create(url));
    } catch (IOException failure) {
      throw new UncheckedIOException(
          "Can't run " + program + ". Put redis-hot on the PATH, or name it in HOT_PROGRAM",
          failure);
    }
  }

  void setClockOffset(long milliseconds) {
    try (var socket = new Socket(url.getHost(), url.getPort());
        var replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8))) {
      socket
          .getOutputStream()
          .write(("CONFIG SET hot.debug-time-offset " + milliseconds + "\r\n").getBytes(UTF_8));
      String reply = replies.readLine();
      if (!"+OK".equals(reply)) {
        throw new IllegalStateException("The server's clock was not set: " + reply);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  void stop() {
    process.destroy();
    process.onExit().join();
  }
}
