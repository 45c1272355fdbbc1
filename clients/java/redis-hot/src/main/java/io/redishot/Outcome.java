package io.redishot;

/** What became of an event. */
public enum Outcome {
  COUNTED,
  DUPLICATE,
  LIMITED,
  BLOCKED
}
