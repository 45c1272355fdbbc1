package io.redishot.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.Json;
import io.redishot.Subscription;
import io.redishot.Update;
import io.redishot.json.JsonMapping;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/** Streams a list to browsers from Spring MVC, through {@link SharedWatches}. */
public final class ServerSentEvents {
  private static final MediaType TEXT = new MediaType(MediaType.TEXT_PLAIN, UTF_8);
  private static final long NO_TIMEOUT = -1;

  private final SharedWatches watches;
  private final JsonMapping mapping;

  ServerSentEvents(SharedWatches watches, JsonMapping mapping) {
    this.watches = watches;
    this.mapping = mapping;
  }

  /** A response for a controller to return. Each event's data is the whole list, as JSON. */
  public <T> SseEmitter of(Subscription<Update<T>> watch) {
    return of(watch, Function.identity());
  }

  /** The same, with each event's data made from the list by {@code view}. */
  public <T> SseEmitter of(Subscription<Update<T>> watch, Function<List<T>, ?> view) {
    var emitter = new SseEmitter(NO_TIMEOUT);
    var registration =
        watches.subscribe(
            watch,
            new Subscriber<>() {
              @Override
              public void onUpdate(Update<T> update) throws IOException {
                // An item's data may have line breaks between its tokens, which would end the
                // event.
                String json =
                    Json.of(view.apply(update.items()), mapping)
                        .text()
                        .replace('\n', ' ')
                        .replace('\r', ' ');
                emitter.send(SseEmitter.event().data(json, TEXT));
              }

              @Override
              public void onHeartbeat() throws IOException {
                emitter.send(SseEmitter.event().comment(""));
              }

              @Override
              public void onEnd(@Nullable RuntimeException failure) {
                if (failure == null) {
                  emitter.complete();
                } else {
                  emitter.completeWithError(failure);
                }
              }
            });
    emitter.onCompletion(registration::close);
    return emitter;
  }
}
