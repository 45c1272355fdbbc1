package io.redishot;

/** How many events a retraction took back, and how many toggles and ratings it removed. */
public record Retracted(long events, long states) {
  Retracted plus(Retracted other) {
    return new Retracted(events + other.events, states + other.states);
  }
}
