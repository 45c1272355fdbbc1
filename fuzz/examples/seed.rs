//! Fills `corpus/` with valid inputs from random histories, for the fuzzer to start from.

#[allow(dead_code, unused_imports)]
#[path = "../../tests/history/mod.rs"]
mod history;

use std::path::Path;
use std::{fs, io};

use fastrand::Rng;
use history::expression::Variable::{Field, Member, Word};
use history::{Answer, History, Shape, Step, Vocabulary, random_definition};
use redis_hot_fuzz::node::{KEY, Node};
use redis_hot_fuzz::probes;

fn main() -> io::Result<()> {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (mut history, mut model) = History::new(seed, Shape::Small);
        let mut node = Node::primary(model.clock);
        let mut script = vec![model.clock.to_string().into_bytes()];
        for _ in 0..60 {
            match history.next(&model) {
                Step::Request(request) => {
                    model.apply(&request, &Answer::Nil);
                    let mut args = request.args(KEY, &mut rng);
                    node.run(&args);
                    args.remove(1);
                    script.push(args.join(&b' '));
                }
                Step::Clock(time) => {
                    (model.clock, node.clock_ms) = (time, time);
                    script.push(time.to_string().into());
                }
                Step::DeleteKey => {}
            }
        }
        write("commands", seed, &script.join(&b'\n'))?;
        write("definition", seed, random_definition(&mut rng).to_json(rng.bool()).to_string().as_bytes())?;
        let numbers = vec![
            Member("values", "view"),
            Member("overall", "view"),
            Member("mine", "like"),
            Field("price"),
            Word("now"),
            Word("score"),
        ];
        let vocabulary = Vocabulary { numbers, texts: vec![Word("item"), Field("seller")] };
        write("expression", seed, &vocabulary.filter(&mut rng, 2).spell("p").0)?;
        write("snapshot", seed, &probes::unseal(&node.save()))?;
    }
    Ok(())
}

fn write(target: &str, seed: u64, input: &[u8]) -> io::Result<()> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&directory)?;
    fs::write(directory.join(format!("seed-{seed}")), input)
}
