/** A key's slot in a cluster: the CRC-16 of its hash tag, or else of all of it. */
export function slotOf(key: string | Buffer): number {
  const bytes = Buffer.from(key);
  const start = bytes.indexOf("{") + 1;
  const end = bytes.indexOf("}", start);
  let crc = 0;
  for (const byte of start > 0 && end > start ? bytes.subarray(start, end) : bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
  }
  return crc & 0x3fff;
}
