//! An AAS file, read and routed through as the engine would. It shares no code with the compiler.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use md4::{Digest, Md4};

use crate::support::Point;

pub mod travel {
    pub const WALK: u32 = 2;
    pub const CROUCH: u32 = 3;
    pub const BARRIER_JUMP: u32 = 4;
    pub const JUMP: u32 = 5;
    pub const LADDER: u32 = 6;
    pub const WALK_OFF_LEDGE: u32 = 7;
    pub const SWIM: u32 = 8;
    pub const WATER_JUMP: u32 = 9;
    pub const TELEPORT: u32 = 10;
    pub const ELEVATOR: u32 = 11;
    pub const ROCKET_JUMP: u32 = 12;
    pub const JUMP_PAD: u32 = 18;
    pub const BOBBING: u32 = 19;
}

/// Lava and slime.
const HARMFUL: u32 = 6;
const CLUSTER_PORTAL: u32 = 8;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Area {
    pub contents: u32,
    pub flags: u32,
    pub presence: u32,
    pub cluster: i32,
    seat: i32,
    link_count: u32,
    first_link: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    to: u32,
    pub face: i32,
    pub edge: i32,
    pub start: Vec3,
    pub end: Vec3,
    pub travel: u32,
    pub time: u32,
}

pub struct Aas {
    planes: Vec<[f32; 5]>,
    nodes: Vec<[i32; 3]>,
    pub faces: Vec<[i32; 6]>,
    pub areas: Vec<Area>,
    pub links: Vec<Link>,
    pub portals: Vec<[i32; 5]>,
    portal_index: Vec<i32>,
    pub clusters: Vec<[i32; 4]>,
}

impl Aas {
    /// Panics unless the file is valid for `bsp` and keeps every rule that the engine assumes.
    pub fn read(file: &[u8], bsp: &[u8]) -> Self {
        use bytemuck::pod_collect_to_vec as records;
        assert_eq!(file[..8], *b"EAAS\x05\0\0\0");
        let header: Vec<u8> =
            file[8..124].iter().enumerate().map(|(k, byte)| byte ^ (k * 119) as u8).collect();
        let header: Vec<u32> = records(&header);
        assert_eq!(header[0], records::<u8, u32>(&Md4::digest(bsp)).iter().fold(0, |sum, word| sum ^ word));
        let lump =
            |number: usize| &file[header[1 + 2 * number] as usize..][..header[2 + 2 * number] as usize];
        assert_eq!(
            (0..14).map(lump).collect::<Vec<_>>().concat(),
            file[124..],
            "lumps are in order, without gaps"
        );
        let aas = Self {
            planes: records(lump(2)),
            faces: records(lump(5)),
            areas: records(lump(8)),
            links: records(lump(9)),
            nodes: records(lump(10)),
            portals: records(lump(11)),
            portal_index: records(lump(12)),
            clusters: records(lump(13)),
        };
        assert!(aas.planes.chunks(2).all(|pair| (0..4).all(|part| pair[0][part] == -pair[1][part])));
        assert!(aas.depth(1) < 127);
        aas.check_links();
        aas.check_clusters();
        aas
    }

    fn depth(&self, node: i32) -> usize {
        if node <= 0 {
            0
        } else {
            1 + self.nodes[node as usize][1..].iter().map(|&child| self.depth(child)).max().unwrap()
        }
    }

    fn links_of(&self, area: usize) -> &[Link] {
        &self.links[self.areas[area].first_link as usize..][..self.areas[area].link_count as usize]
    }

    /// The one or two clusters that an area is in, each with its number there.
    fn seats(&self, area: usize) -> Vec<(i32, i32)> {
        match self.areas[area] {
            Area { cluster: 0, .. } => Vec::new(),
            Area { cluster: cluster @ 1.., seat, .. } => vec![(cluster, seat)],
            Area { cluster, .. } => {
                let [_, front, back, front_seat, back_seat] = self.portals[-cluster as usize];
                vec![(front, front_seat), (back, back_seat)]
            }
        }
    }

    fn check_links(&self) {
        let clusters = |area: usize| self.seats(area).iter().map(|seat| seat.0).collect::<BTreeSet<_>>();
        let mut arrivals = vec![0; self.areas.len()];
        for area in 0..self.areas.len() {
            assert!(self.links_of(area).len() < 128);
            for link in self.links_of(area) {
                arrivals[link.to as usize] += 1;
                let (from, to) = (clusters(area), clusters(link.to as usize));
                assert!(
                    !from.is_empty() && !to.is_empty() && (from.is_subset(&to) || to.is_subset(&from)),
                    "{link:?}"
                );
            }
        }
        assert!(arrivals.iter().all(|&count| count <= 128));
    }

    fn check_clusters(&self) {
        for (number, &[area, front, back, ..]) in (0..).zip(&self.portals).skip(1) {
            let area = self.areas[area as usize];
            assert!(front != back && area.cluster == -number && area.contents & CLUSTER_PORTAL != 0);
        }
        for (cluster, &[size, routable, portal_count, first_portal]) in (0..).zip(&self.clusters).skip(1) {
            let mut seats = Vec::new();
            for area in 0..self.areas.len() {
                for (_, seat) in self.seats(area).into_iter().filter(|seat| seat.0 == cluster) {
                    assert_eq!(seat < routable, !self.links_of(area).is_empty());
                    seats.push(seat);
                }
            }
            seats.sort_unstable();
            assert_eq!(seats, Vec::from_iter(0..size));
            let bordering = (0..).zip(&self.portals).filter(|(_, portal)| portal[1..3].contains(&cluster));
            let listed = &self.portal_index[first_portal as usize..][..portal_count as usize];
            assert_eq!(listed, Vec::from_iter(bordering.map(|(number, _)| number)));
        }
    }

    /// The area of a player's origin; 0 is solid.
    pub fn number_at(&self, origin: impl Point) -> usize {
        let mut node = 1;
        while node > 0 {
            let [plane, front, back] = self.nodes[node as usize];
            let plane = self.planes[plane as usize];
            node = if Vec3::from_slice(&plane).dot(origin.xyz().as_vec3()) > plane[3] { front } else { back };
        }
        -node as usize
    }

    /// The area of a player whose feet are at `feet`.
    pub fn number_on(&self, feet: impl Point) -> usize {
        self.number_at(feet.xyz() + DVec3::Z * 24.125)
    }

    pub fn area_on(&self, feet: impl Point) -> Area {
        self.areas[self.number_on(feet)]
    }

    /// The quickest links from one footing to another, keeping out of lava and slime.
    #[track_caller]
    pub fn route(&self, from: impl Point, to: impl Point) -> Option<Vec<Link>> {
        let (start, goal) = (self.number_on(from), self.number_on(to));
        assert!(start != 0 && goal != 0, "{from:?} or {to:?} is in solid");
        let mut is_settled = vec![false; self.areas.len()];
        let mut queue = BinaryHeap::from([Reverse((0, start, Vec::<u32>::new()))]);
        while let Some(Reverse((time, area, taken))) = queue.pop() {
            if area == goal {
                return Some(taken.iter().map(|&link| self.links[link as usize]).collect());
            }
            if !std::mem::replace(&mut is_settled[area], true) {
                for (number, link) in (self.areas[area].first_link..).zip(self.links_of(area)) {
                    if self.areas[link.to as usize].contents & HARMFUL == 0 {
                        queue.push(Reverse((
                            time + link.time,
                            link.to as usize,
                            [&taken[..], &[number]].concat(),
                        )));
                    }
                }
            }
        }
        None
    }

    /// The kinds of travel on a [`route`](Self::route), other than walking.
    #[track_caller]
    pub fn moves(&self, from: impl Point, to: impl Point) -> Option<Vec<u32>> {
        let mut moves: Vec<u32> = self.route(from, to)?.iter().map(|link| link.travel & 0xFF_FFFF).collect();
        moves.retain(|&travel| travel != travel::WALK);
        moves.dedup();
        Some(moves)
    }

    /// The first link of one kind.
    #[track_caller]
    pub fn link(&self, travel: u32) -> Link {
        *self.links.iter().find(|link| link.travel & 0xFF_FFFF == travel).unwrap()
    }
}
