//! An entry's code without what a copier changes first.

use super::super::sources::INCLUDE;
use super::code::Code;

/// The words that no entry can rename.
const FIXED: &str = "auto bool break case char class const continue default delete do double else \
                     enum false float for goto if inline int long new return short signed sizeof \
                     static struct switch template true typedef union unsigned void while";
const LIBRARY: &str = "abs fabs max memcpy memset min pow rand sqrt";
const FIELDS: &str = "success_num totalfoodnum currentfoodnum food wallnum wall speednum \
                      speedprops speedowner step_speed obliquenum obliqueprops obliqueowner panel";

/// The tokens of `text`, with each global numbered by its first use, and each local by its first
/// use in its function.
pub fn normalise(text: &str) -> String {
    let text = INCLUDE.replace_all(text, "");
    let declared = Code::of(&text).globals;
    let tokens = Code::with_directives(&text);
    let (mut globals, mut locals, mut depth) = (Vec::new(), Vec::new(), 0);
    let mut normal = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let beside = |step| tokens.get(at.wrapping_add_signed(step)).map_or("", |it| &it.text);
        let word = token.text.as_str();
        let is_in = |list: &str| list.split_whitespace().any(|it| it == word);
        normal += &if !token.is_word() || is_in(FIXED) || is_in(LIBRARY) && beside(1) == "(" {
            format!("{word} ")
        } else if matches!(beside(-1), "." | "->") {
            format!("{} ", if is_in(FIELDS) { word } else { "member" })
        } else if declared.iter().any(|global| global.name == word) {
            format!("global{} ", number(word, &mut globals))
        } else {
            format!("local{} ", number(word, &mut locals))
        };
        depth += i32::from(word == "{") - i32::from(word == "}");
        if depth == 0 && matches!(word, "}" | ";") {
            locals.clear();
        }
    }
    normal
}

fn number<'a>(name: &'a str, known: &mut Vec<&'a str>) -> usize {
    known.iter().position(|&it| it == name).unwrap_or_else(|| {
        known.push(name);
        known.len() - 1
    })
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn comments_spacing_and_names_do_not_count_but_all_else_does() {
        let original = "#include \"snake.h\"\n#define FAR7 9\n\
            int gap7(point p, int x) { return min(p.x - x, FAR7); }\n\
            int twice7(int x, int y) { return x - y + x; }";
        let copy = "// mine\n#  define  BIG_12 9 /* far */\n\
            int d12(point at,int row){return min(at.x-row,BIG_12);}\n\
            int t12(int a, int b)\n{\n\treturn a - b + a;\n}\n";
        assert_eq!(normalise(original), normalise(copy));
        for (old, new) in [("9", "8"), ("min", "max"), ("y + x", "y + y"), ("- x", "+ x")] {
            assert_ne!(normalise(original), normalise(&original.replace(old, new)), "{new}");
        }
    }
}
