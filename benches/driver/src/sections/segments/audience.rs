//! Where each actor lives and which device they use.

use std::fmt;

use crate::batch::{Batch, Expect};
use crate::resp::words;
use crate::workload::{Actor, View, Zipf};

pub const COUNTRY: &str = "country";
pub const CITY: &str = "city";
pub const DEVICE: &str = "device";
pub const NAMES: [&str; 3] = [COUNTRY, CITY, DEVICE];

const COUNTRIES: usize = 200;
const DEVICES: [&str; 3] = ["mobile", "desktop", "tablet"];

/// One value of one segment name. The number of a country or a city is its rank in size.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Segment {
    Country(usize),
    City(usize),
    Device(usize),
}

impl Segment {
    pub fn name(self) -> &'static str {
        match self {
            Segment::Country(_) => COUNTRY,
            Segment::City(_) => CITY,
            Segment::Device(_) => DEVICE,
        }
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let letter = |number: usize| char::from(b'A' + (number % 26) as u8);
        match *self {
            Segment::Country(number) => write!(out, "{}{}", letter(number / 26), letter(number)),
            Segment::City(number) => write!(out, "city{number}"),
            Segment::Device(number) => out.write_str(DEVICES[number]),
        }
    }
}

/// A country, a city and a device.
pub type Visitor = [Segment; 3];

pub struct Audience {
    pub cities: usize,
    /// By actor number.
    visitors: Vec<Visitor>,
}

impl Audience {
    /// Countries and cities are drawn by Zipf's law, and devices uniformly.
    pub fn new(actors: usize, cities: usize) -> Self {
        let (mut random, by_country, by_city) = (fastrand::Rng::with_seed(3), Zipf::new(COUNTRIES), Zipf::new(cities));
        let visitor = |actor| {
            // The first actors are one from each city, so that no city is empty.
            let city = if actor < cities { actor } else { by_city.draw(&mut random) };
            let (country, device) = (by_country.draw(&mut random), random.usize(..DEVICES.len()));
            [Segment::Country(country), Segment::City(city), Segment::Device(device)]
        };
        Audience { cities, visitors: (0..actors).map(visitor).collect() }
    }

    /// An actor past the last one has the segments of an earlier actor.
    pub fn visitor(&self, actor: Actor) -> Visitor {
        self.visitors[actor.0 % self.visitors.len()]
    }

    pub fn push_view(&self, key: &str, View { item, actor, counts }: View, batch: &mut Batch) {
        let [country, city, device] = self.visitor(actor);
        batch.push(
            words!["HOT.VIEW", key, item, actor, "IN", COUNTRY, country, "IN", CITY, city, "IN", DEVICE, device],
            Expect::counted(counts),
        );
    }
}
