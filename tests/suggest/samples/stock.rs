use std::collections::{BTreeMap, HashSet};

/// An item, as `shelf.txt` lists it.
#[derive(Debug, Clone, PartialEq)]
pub struct Item<'a> {
    name: &'a str,
    sizes: Vec<Option<u32>>,
}

const HELP: &str = r#"Write "name: 1, 2" on each line (no tabs)."#;

impl<'a> Item<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let Some((name, rest)) = line.split_once(':') else {
            return Err(format!("no ':' in {line:?}. {HELP}"));
        };
        let sizes = rest
            .split(',')
            .map(|size| size.trim().parse::<u32>().ok())
            .collect();
        Ok(Item { name, sizes })
    }

    fn label(&self, seen: &HashSet<&str>) -> char {
        match self.sizes.len() {
            0 if seen.contains(self.name) => '(',
            1..=3 => '"',
            _ => '\'',
        }
    }
}
