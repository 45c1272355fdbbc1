/**
 * Runs a generator with a signal that fires when it ends, when the user's signal fires, and on
 * `return()`, which would otherwise queue behind a `next()` that may wait for ever.
 */
export function stream<T>(
  signal: AbortSignal | undefined,
  produce: (ended: AbortSignal) => AsyncGenerator<T, void>,
): AsyncGenerator<T, void> {
  const ending = new AbortController();
  const end = () => {
    ending.abort();
  };

  async function* values() {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", end);
    try {
      yield* produce(ending.signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (!ending.signal.aborted) throw error;
    } finally {
      signal?.removeEventListener("abort", end);
      end();
    }
  }

  const generator = values();
  const finish = generator.return.bind(generator);
  generator.return = (value) => {
    end();
    return finish(value);
  };
  return generator;
}
