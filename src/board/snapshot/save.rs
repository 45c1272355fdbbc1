use super::chunks::Writer;
use super::format::{END, FIRST_ROW, KEY, SECTION};
use crate::board::Board;
use crate::board::rows::{Row, Section, Topic, set_of_number};
use crate::board::windows::Cell;
use crate::collections::varint::zigzag;

pub fn save(board: &Board, emit: &mut dyn FnMut(&[u8])) {
    let mut writer = Writer::new(emit);
    let (mut section, mut key) = (None, Vec::new());
    let mut write = |row: Row<'_>| {
        if section.replace(row.section) != Some(row.section) {
            let Section { topic, window, signal, number } = row.section;
            [SECTION, topic as u64, window as u64, signal as u64, zigzag(number)]
                .into_iter()
                .for_each(|n| writer.number(n));
        }
        if key != row.key {
            row.key.clone_into(&mut key);
            writer.number(KEY);
            writer.bytes(row.key);
        }
        writer.number(FIRST_ROW + (row.item.map_or(0, |id| u64::from(id) + 1) << 2 | row.numbers.len() as u64));
        row.numbers.iter().for_each(|number| writer.number(zigzag(*number)));
        row.section.topic.spend(&mut key);
    };
    write(Row {
        section: Section::of(Topic::Zone),
        key: board.clock.zone().to_json().as_bytes(),
        item: None,
        numbers: &[],
    });
    head_rows(board, &mut write);
    for (id, name) in board.items.iter_from(0) {
        name.inspect(|key| write(Row { section: Section::of(Topic::Item), key, item: Some(id), numbers: &[] }));
    }
    board.segments.save_ids(&board.items, &mut write);
    body_rows(board, write);
    writer.number(END);
    writer.finish();
}

/// Emits the rows that come before any that names an item.
pub fn head_rows(board: &Board, emit: &mut impl FnMut(Row<'_>)) {
    let definition = board.definition.to_json();
    emit(Row { section: Section::of(Topic::Definition), key: definition.as_bytes(), item: None, numbers: &[] });
    let numbers = &[board.clock.stored_time(), board.clock.late_bound(), board.last_batch];
    emit(Row { section: Section::of(Topic::Time), key: &[], item: None, numbers });
    if !board.is_from_former_release {
        let has_always_drained = board.drain.as_ref().is_some_and(|drain| drain.is_as_old_as_board);
        let numbers = &[board.is_defined.into(), has_always_drained.into()];
        emit(Row { section: Section::of(Topic::Origin), key: &[], item: None, numbers });
    }
}

/// Emits only what a reply could ever depend on, however far expiry has got.
pub fn body_rows(board: &Board, mut emit: impl FnMut(Row<'_>)) {
    let emit = &mut |mut row: Row<'_>| {
        // A set whose segment names have all been dropped is the same as no set.
        if row.section.topic.remembers_segments() && board.segments.in_set(set_of_number(row.section.number)).is_empty()
        {
            row.section.number = 0;
        }
        let says_nothing = row.section.topic == Topic::StateSegments && row.section.number == 0;
        if !says_nothing && row.item.is_none_or(|id| !board.segments.is_gone(id, &board.items)) {
            emit(row);
        }
    };
    board.segments.save_names(emit);
    board.catalog.save(emit);
    board.deleted_versions.save(&board.clock, emit);
    board.blocked.save(emit);
    board.signals.iter().enumerate().for_each(|(at, signal)| signal.save(at, &board.clock, emit));
    for (window, sums) in board.windows.iter().enumerate() {
        for (signal, step) in sums.first_steps() {
            let section = Section { window, signal, ..Section::of(Topic::FirstStep) };
            emit(Row { section, key: &[], item: None, numbers: &[step] });
        }
        sums.save(&board.clock, &mut |Cell { signal, number, id, numbers }| {
            emit(Row {
                section: Section { topic: Topic::Cell, window, signal, number },
                key: &[],
                item: Some(id),
                numbers,
            });
        });
    }
    board.people.save(&board.clock, emit);
    board.drain.iter().for_each(|drain| drain.save(emit));
}
