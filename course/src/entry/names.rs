//! Finds the global names in C++, by the punctuation round them.

use super::code::Token;

/// Words that can stand where a declared name does.
const KEYWORDS: &str = "alignas bool char class const decltype double enum final float int long \
                        noexcept short signed struct union unsigned void";

pub struct Global {
    pub name: String,
    pub line: usize,
    pub is_function: bool,
}

/// The functions, variables, types, enumerators and namespaces that `tokens` declare at the top.
pub fn globals(tokens: &[Token]) -> Vec<Global> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let mut found = Vec::new();
    let mut declare = |token: &Token, is_function| {
        let is_keyword = KEYWORDS.split_whitespace().any(|keyword| keyword == token.text);
        if token.is_word() && !is_keyword && !token.text.starts_with("__") {
            found.push(Global { name: token.text.clone(), line: token.line, is_function });
        }
    };
    let (mut at, mut statement) = (0, Statement::default());
    while let Some(token) = tokens.get(at) {
        let mut next = at + 1;
        match (token.text.as_str(), text(next)) {
            (";" | "}", _) => statement = Statement::default(),
            // What these blocks hold is as global as anything else.
            ("namespace", "{") => next += 1,
            ("extern", _) if text(at + 2) == "{" => next += 2,
            ("using", _) if text(at + 2) != "=" => statement.is_past_name = true,
            ("operator", _) | ("=" | ":", _) => statement.is_past_name = true,
            ("enum", following) => {
                statement.is_plain_enum = !matches!(following, "class" | "struct")
            }
            (",", _) if !statement.has_initialisers => statement.is_past_name = false,
            ("<", _) if !statement.is_past_name => next = after_group(tokens, at, "<", ">"),
            ("[", _) => next = after_group(tokens, at, "[", "]"),
            ("(", inside) => {
                let is_pointer = matches!(inside, "*" | "&") && !statement.is_past_name;
                if let Some(name) = tokens.get(at + 2).filter(|_| is_pointer) {
                    declare(name, false);
                }
                next = after_group(tokens, at, "(", ")");
                // A constructor's initialisers are set apart by commas too.
                statement.has_initialisers |= text(next) == ":";
                statement.is_past_name |= statement.has_type;
            }
            ("{", _) => {
                next = after_group(tokens, at, "{", "}");
                if statement.is_plain_enum {
                    let list = tokens[at..next].windows(2);
                    let enumerators = list.filter(|pair| matches!(&*pair[0].text, "{" | ","));
                    enumerators.for_each(|pair| declare(&pair[1], false));
                }
                // Variables may follow the body of a type, but not that of a function.
                statement = Statement { has_type: statement.has_type, ..Statement::default() };
            }
            (_, following) => {
                let is_call = following == "(";
                let ends_name = matches!(following, "[" | "=" | "," | ";" | "{" | ":")
                    || is_call && !matches!(text(at + 2), "*" | "&");
                let is_member = at > 0 && text(at - 1) == "::";
                if ends_name && statement.has_type && !statement.is_past_name && !is_member {
                    declare(token, is_call);
                }
                statement.has_type |= !is_call;
            }
        }
        statement.has_type |= statement.is_plain_enum;
        at = next;
    }
    found
}

/// What has been seen of a declaration.
#[derive(Default)]
struct Statement {
    /// A word with no type before it is the use of a macro.
    has_type: bool,
    /// What follows is a value, a base or a qualifier.
    is_past_name: bool,
    has_initialisers: bool,
    is_plain_enum: bool,
}

/// The place after the bracket that closes the one at `start`.
fn after_group(tokens: &[Token], start: usize, open: &str, close: &str) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        depth == 0
    };
    tokens[start..].iter().position(closes).map_or(tokens.len(), |last| start + last + 1)
}

#[cfg(test)]
mod tests {
    use super::super::code::Code;

    #[test]
    fn finds_every_kind_of_global_and_nothing_else() {
        let code = Code::of(
            r#"#define A 1 /* int no;
               int no; */
               #define no(x) \
                   int no;
               #undef no
               using namespace std; using std::no;
               const int B = no + no(1, no), C[no][2] = {{1, no}}, *D;
               struct E : public no { int no; void no(); } F, G[3];
               typedef struct { int no; } H;
               enum I { J = no, K };
               enum class L { no };
               E::E(int no) : no(1), no(2) {}
               bool operator<(E no, E no) { return no; }
               template <class no, int no = 2> no M(no no) { static int no; }
               map<no, pair<no, no> > N; point (*O)(int no); E P(1, no), Q;
               namespace R { int no; } namespace { unsigned long S; } extern "C" { int T; }
               const char *U = "int no; {", V = '{';
               #if 0
               int no;
               #endif
               using W = no; struct point X(void) noexcept;"#,
        );
        let names: Vec<_> = code.globals.iter().map(|global| &*global.name).collect();
        assert_eq!(names.concat(), "ABCDEFGHIJKLMNOPQRSTUVWX");
        assert_eq!(code.globals.last().unwrap().line, 21);
    }
}
