//! The expression language by itself, against a naive evaluator.

use fastrand::Rng;
use redis_hot::expression::{BLOCK, Block, Inputs, Kind, NULL, Name, Params, Program, Scope, Syntax};

use crate::history::expression::{Scalar, Type, Variable};
use crate::history::{Vocabulary, seeds};
use crate::{mutation, probes};

const NUMBERS: [Variable; 3] = [Variable::Word("a"), Variable::Field("b"), Variable::Member("standing", "c-d")];
const TEXTS: [Variable; 2] = [Variable::Word("item"), Variable::Field("t")];
const WORDS: [&[u8]; 5] = [b"red", b"sale", b"ann", b"", b"\xff<"];

/// A column for each of `NUMBERS`, then for each of `TEXTS` as positions in `WORDS`, then the tags as bits.
struct Table([Block; 6]);

impl Scope for Table {
    type Variable = usize;

    fn resolve(&self, name: &Name<'_>) -> Result<(usize, Kind), String> {
        Ok(match name {
            Name::Word(b"a") => (0, Kind::Number),
            Name::Field(b"b") => (1, Kind::Number),
            Name::Member(b"standing", signal) if **signal == *b"c-d" => (2, Kind::Number),
            Name::Word(b"item") => (3, Kind::Text),
            Name::Field(b"t") => (4, Kind::Text),
            Name::Word(b"tags") => (5, Kind::Set),
            _ => return Err("unknown".into()),
        })
    }
}

impl Inputs<usize> for Table {
    fn load(&self, column: usize, into: &mut Block) {
        *into = self.0[column];
    }

    fn text(&self, _: usize, number: u32) -> &[u8] {
        WORDS[number as usize]
    }

    fn holders(&self, _: usize, text: &[u8]) -> u64 {
        (0..BLOCK).map(|row| u64::from(self.has_tag(row, text)) << row).sum()
    }

    fn holders_of_any(&self, tags: usize, is_wanted: &dyn Fn(&[u8]) -> bool) -> u64 {
        WORDS.into_iter().filter(|word| is_wanted(word)).fold(0, |rows, text| rows | self.holders(tags, text))
    }
}

impl Table {
    fn random(rng: &mut Rng) -> Self {
        let cell = |rng: &mut Rng, column| match column {
            0..3 => rng.choice([NULL, 0.0, 1.0, 2.0, -1.0, 0.5, 10.0, 1e200, -1e-200, 60_000.0]).unwrap(),
            3 | 4 => rng.choice([NULL, 0.0, 1.0, 2.0, 3.0, 4.0]).unwrap(),
            _ => rng.u8(..32).into(),
        };
        Self(std::array::from_fn(|column| std::array::from_fn(|_| cell(rng, column))))
    }

    fn has_tag(&self, row: usize, tag: &[u8]) -> bool {
        WORDS.iter().position(|word| *word == tag).is_some_and(|bit| self.0[5][row] as u8 >> bit & 1 == 1)
    }

    fn value(&self, row: usize, variable: Variable) -> Scalar {
        let column = NUMBERS.iter().chain(&TEXTS).position(|known| *known == variable).unwrap();
        match self.0[column][row] {
            cell if cell.is_nan() => Scalar::Null,
            cell if TEXTS.contains(&variable) => Scalar::Text(WORDS[cell as usize].into()),
            cell => Scalar::Number(cell),
        }
    }

    fn compile(&self, text: &[u8], given: &[[Vec<u8>; 2]]) -> Result<Program<usize>, String> {
        let mut params = Params::default();
        given.iter().try_for_each(|[name, json]| params.add(name, json))?;
        Syntax::parse(text)
            .and_then(|syntax| syntax.check(self, Some(&params)))
            .map_err(|mistake| mistake.describe(text))
    }
}

#[test]
fn blocks_of_rows_get_what_a_naive_evaluator_gives_each() {
    let vocabulary = Vocabulary { numbers: NUMBERS.into(), texts: TEXTS.into() };
    let (mut tried, mut refused, mut scratch) = (0, 0, Vec::new());
    for seed in seeds(0..20_000) {
        tried += 1;
        let mut rng = Rng::with_seed(seed);
        let (table, depth) = (Table::random(&mut rng), rng.u8(..6));
        let formula = if rng.bool() { vocabulary.score(&mut rng, depth) } else { vocabulary.filter(&mut rng, depth) };
        let ((text, params), rows) = (formula.spell("p"), rng.usize(..32)..rng.usize(32..=BLOCK));
        let (program, shown) = (table.compile(&text, &params), format!("seed {seed}: {}", text.escape_ascii()));
        let is_valid =
            formula.0.is_valid(&|variable| Some(if TEXTS.contains(&variable) { Type::Text } else { Type::Number }));
        assert_eq!(program.is_ok(), is_valid, "{shown} => {:?}", program.err());
        let Ok(program) = program.inspect_err(|_| refused += 1) else { continue };
        let results = program.run(&table, rows.clone(), &mut scratch);
        for row in rows {
            let result = if results[row].is_nan() { Scalar::Null } else { Scalar::Number(results[row]) };
            assert_eq!(
                result,
                formula.0.evaluate(&|it| table.value(row, it), &|tag| table.has_tag(row, tag)),
                "{shown}"
            );
        }
    }
    assert!((tried / 200..tried / 10).contains(&refused), "{refused} of {tried} refused");
}

#[test]
fn damaged_expressions_are_refused_or_give_a_list() {
    let numbers = vec![
        Variable::Member("values", "view"),
        Variable::Field("price"),
        Variable::Member("mine", "like"),
        Variable::Member("overall", "view"),
    ];
    let vocabulary = Vocabulary { numbers, texts: vec![Variable::Word("item"), Variable::Field("seller")] };
    let (mut tried, mut accepted) = (0, 0);
    for seed in seeds(0..2_000) {
        let mut rng = Rng::with_seed(seed);
        let (mut text, _) = vocabulary.filter(&mut rng, 2).spell("p");
        (0..rng.u8(..3)).for_each(|_| mutation::bytes(&mut rng, &mut text));
        tried += 1;
        accepted += usize::from(probes::expression(&text));
    }
    assert!((tried / 20..tried * 9 / 10).contains(&accepted), "{accepted} of {tried} accepted");
}
