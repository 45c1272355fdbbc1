package io.redishot;

import io.redishot.json.JsonMapping;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;

/**
 * How a client writes and reads ids and data. A byte of an id that the charset can't read is kept
 * as a lone low surrogate.
 */
record Encoding(Charset charset, JsonMapping mapping) {
  private static final char REPLACEMENT = 0xFFFD;

  byte[] encodeId(String id) {
    byte[] bytes = id.getBytes(charset);
    for (byte each : bytes) {
      if (each == '?') {
        return encodeExactly(id);
      }
    }
    return bytes;
  }

  String decodeId(byte[] bytes) {
    String id = new String(bytes, charset);
    return id.indexOf(REPLACEMENT) < 0 ? id : decodeExactly(bytes);
  }

  private byte[] encodeExactly(String id) {
    var encoder = charset.newEncoder();
    var in = CharBuffer.wrap(id);
    var out = ByteBuffer.allocate((int) Math.ceil(encoder.maxBytesPerChar() * id.length()));
    while (encoder.encode(in, out, true).isError()) {
      int kept = in.get() - Character.MIN_LOW_SURROGATE;
      if (kept < 0 || kept > 0xFF) {
        throw new IllegalArgumentException("The id " + id + " can't be written in " + charset);
      }
      out.put((byte) kept);
    }
    return Arrays.copyOf(out.array(), out.position());
  }

  private String decodeExactly(byte[] bytes) {
    var decoder = charset.newDecoder();
    var in = ByteBuffer.wrap(bytes);
    var out = CharBuffer.allocate((int) Math.ceil(decoder.maxCharsPerByte() * bytes.length));
    while (decoder.decode(in, out, true).isError()) {
      out.put((char) (Character.MIN_LOW_SURROGATE + Byte.toUnsignedInt(in.get())));
    }
    return out.flip().toString();
  }
}
