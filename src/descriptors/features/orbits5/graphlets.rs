//! The 30 graphlets, and the step from their copies to the totals of their orbits.

use std::sync::LazyLock;

use super::Count;

pub const GRAPHLETS: usize = 30;
const ORBITS: usize = 73;

/// Each graphlet's edges and the orbit of each of its nodes, in Pržulj's numbering.
#[rustfmt::skip]
const SHAPES: [(&str, &[usize]); GRAPHLETS] = [
    ("01", &[0, 0]), // G0: edge
    ("01 02", &[2, 1, 1]), // G1: path
    ("01 02 12", &[3, 3, 3]), // G2: triangle
    ("01 03 12", &[5, 5, 4, 4]), // G3: path
    ("03 13 23", &[6, 6, 6, 7]), // G4: star
    ("01 03 12 23", &[8, 8, 8, 8]), // G5: square
    ("03 12 13 23", &[9, 10, 10, 11]), // G6: paw
    ("01 02 03 12 23", &[13, 12, 13, 12]), // G7: diamond
    ("01 02 03 12 13 23", &[14, 14, 14, 14]), // G8: clique
    ("01 04 12 23", &[16, 17, 16, 15, 15]), // G9: path
    ("04 13 23 34", &[18, 19, 19, 21, 20]), // G10: fork
    ("04 14 24 34", &[22, 22, 22, 22, 23]), // G11: star
    ("01 02 04 12 23", &[26, 25, 26, 24, 24]), // G12: bull
    ("04 12 13 23 34", &[27, 29, 29, 30, 28]), // G13: triangle with a long tail
    ("04 14 23 24 34", &[31, 31, 32, 32, 33]), // G14: cricket
    ("01 04 12 23 34", &[34, 34, 34, 34, 34]), // G15: pentagon
    ("01 13 14 23 24", &[35, 38, 36, 37, 37]), // G16: banner
    ("01 12 13 14 23 24", &[39, 42, 41, 40, 40]), // G17: dart
    ("01 04 14 23 24 34", &[43, 43, 43, 43, 44]), // G18: bowtie
    ("01 13 14 23 24 34", &[45, 47, 46, 48, 48]), // G19: kite
    ("02 03 04 12 13 14", &[50, 50, 49, 49, 49]), // G20: complete bipartite
    ("01 03 04 12 23 34", &[53, 51, 51, 53, 52]), // G21: house
    ("03 04 13 14 23 24 34", &[54, 54, 54, 55, 55]), // G22: book
    ("04 12 13 14 23 24 34", &[56, 57, 57, 57, 58]), // G23: clique with a tail
    ("01 04 12 13 14 23 34", &[59, 61, 59, 60, 60]), // G24: gem
    ("02 03 04 12 13 14 24", &[63, 63, 64, 62, 64]), // G25: complete bipartite with a brace
    ("01 03 04 13 14 23 24 34", &[66, 66, 65, 67, 67]), // G26: clique with a roof
    ("01 03 04 12 14 23 24 34", &[68, 68, 68, 68, 69]), // G27: wheel
    ("01 03 04 12 13 14 23 24 34", &[70, 71, 70, 71, 71]), // G28: clique less one edge
    ("01 02 03 04 12 13 14 23 24 34", &[72, 72, 72, 72, 72]), // G29: clique
];

/// `WITHIN[big][small]`: the copies of an earlier graphlet that span all nodes of a later one.
static WITHIN: LazyLock<[[Count; GRAPHLETS]; GRAPHLETS]> = LazyLock::new(|| {
    let mut within = [[0; GRAPHLETS]; GRAPHLETS];
    for (small, (edges, orbits)) in SHAPES.iter().enumerate() {
        let mut copies: Vec<u32> = orders(orbits.len())
            .map(|order| mask(edges, &order))
            .collect();
        copies.sort_unstable();
        copies.dedup();
        for (big, shape) in SHAPES.iter().enumerate().skip(small + 1) {
            if shape.1.len() == orbits.len() {
                let all = mask(shape.0, &[0, 1, 2, 3, 4]);
                within[big][small] =
                    copies.iter().filter(|&&copy| copy & !all == 0).count() as Count;
            }
        }
    }
    within
});

/// Every order of `nodes` nodes.
fn orders(nodes: usize) -> impl Iterator<Item = [usize; 5]> {
    (0..(1..=nodes).product()).map(move |mut code: usize| {
        let mut order = [0, 1, 2, 3, 4];
        for place in 1..nodes {
            order.swap(place, code % (place + 1));
            code /= place + 1;
        }
        order
    })
}

/// One bit for each edge, after renaming the nodes by `order`.
fn mask(edges: &str, order: &[usize; 5]) -> u32 {
    let bit = |edge: &str| {
        let [a, b] = [0, 1].map(|end| order[usize::from(edge.as_bytes()[end] - b'0')]);
        1 << (5 * a.min(b) + a.max(b))
    };
    edges.split(' ').map(bit).sum()
}

/// Each orbit's count summed over all nodes, from the copies of each graphlet, induced or not.
pub fn orbit_totals(mut copies: [Count; GRAPHLETS]) -> [Count; ORBITS] {
    let mut totals = [0; ORBITS];
    // A graphlet lies only within later ones, so going backwards leaves the induced copies.
    for big in (0..GRAPHLETS).rev() {
        let induced = copies[big];
        if induced != 0 {
            for (count, within) in copies[..big].iter_mut().zip(WITHIN[big]) {
                *count -= within * induced;
            }
            SHAPES[big]
                .1
                .iter()
                .for_each(|&orbit| totals[orbit] += induced);
        }
    }
    totals
}
