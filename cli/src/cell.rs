//! Any bytes as a CSV cell that a spreadsheet takes for text, by percent-encoding as little as will do.

use percent_encoding::{percent_decode, percent_encode_byte};

use crate::text::is_obeyed;

const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const LIST_SEPARATOR: &str = "|";

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    let mut cell = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for (at, character) in chunk.valid().char_indices() {
            let (own, rest) = chunk.valid().as_bytes()[at..].split_at(character.len_utf8());
            // Some spreadsheets split at semicolons, whatever the quotes, and then drop a quote that starts a cell.
            let starts_cell = cell.is_empty() || cell.ends_with(';');
            let is_unsafe = is_obeyed(character)
                || (character == '"' && cell.ends_with(';'))
                || (character == '%' && rest.get(..2).is_some_and(|next| next.iter().all(u8::is_ascii_hexdigit)))
                || (starts_cell && FORMULA_STARTS.contains(&character))
                || (character.is_whitespace() && (starts_cell || rest.is_empty()));
            match is_unsafe {
                true => cell.extend(own.iter().copied().map(percent_encode_byte)),
                false => cell.push(character),
            }
        }
        cell.extend(chunk.invalid().iter().copied().map(percent_encode_byte));
    }
    cell
}

pub fn decode(cell: &[u8]) -> Vec<u8> {
    percent_decode(cell).collect()
}

pub fn encode_list(list: impl IntoIterator<Item: AsRef<[u8]>>) -> String {
    Vec::from_iter(list.into_iter().map(|one| encode(one).replace(LIST_SEPARATOR, "%7C"))).join(LIST_SEPARATOR)
}

pub fn decode_list(cell: &[u8]) -> Vec<Vec<u8>> {
    cell.split(|byte| LIST_SEPARATOR.as_bytes() == [*byte]).filter(|one| !one.is_empty()).map(decode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_stays_as_it_is() {
        for text in ["kettle", "50% off", "a-b=c", "Café 東京", r#"{"price": -4}"#] {
            assert_eq!(encode(text), text);
        }
    }

    #[test]
    fn every_short_id_comes_back_and_is_no_formula() {
        let alphabet = b"%41=-;|\" \n\xff";
        for number in 0..alphabet.len().pow(5) {
            let id = Vec::from_iter((0..5).map(|place| alphabet[number / alphabet.len().pow(place) % alphabet.len()]));
            let cell = encode_list([&id, &id]);
            assert_eq!(decode_list(cell.trim().as_bytes()), [id.clone(), id]);
            assert!(!cell.split(';').any(|part| part.trim().starts_with(FORMULA_STARTS)), "{cell}");
            assert!(!cell.contains(";\""), "{cell}");
        }
    }
}
