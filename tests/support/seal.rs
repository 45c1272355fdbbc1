//! Stored chunks with any content, and the module's checksums made to fit.

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub fn seal(bodies: &[impl AsRef<[u8]>]) -> Vec<Vec<u8>> {
    let mut checksum = 0;
    let chunks = bodies.iter().enumerate().map(|(index, body)| {
        let chunk = [&[u8::from(index + 1 < bodies.len())], body.as_ref()].concat();
        checksum = xxh3_64_with_seed(&chunk, checksum);
        [&chunk[..], &checksum.to_le_bytes()].concat()
    });
    chunks.collect()
}
