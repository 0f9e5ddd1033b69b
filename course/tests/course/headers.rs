//! Headers as students wrote them.

use std::sync::Once;
use std::time::Duration;

use snake_agents::{Agent, Greedy, Limits, OutsideBot};
use snake_course::Header;
use snake_env::{
    AnyRules, Cell, Direction, Duel, DuelRules, Error, Game, GameKind, Item, Position, Rng, Seat,
};

use super::optional::lacks_cxx;
use super::{ask_once, opening};

const PARAMETERS: &str = "(point snake[5][100], int len[5], int direct[5], int t, GamePanel gp)";

#[expect(unsafe_code, reason = "the tests must keep out of the user's cache")]
fn build_with(
    files: &[(&str, &[u8])],
    rules: AnyRules,
    limits: Limits,
) -> Result<OutsideBot, Error> {
    static CACHE: Once = Once::new();
    // SAFETY: only Rust's standard library reads the environment here, and it takes a lock.
    CACHE.call_once(|| unsafe {
        std::env::set_var("SNAKE_ARENA_CACHE", env!("CARGO_TARGET_TMPDIR"))
    });
    let test = std::thread::current().name().unwrap().replace(':', "-");
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    std::fs::create_dir_all(&folder).unwrap();
    let marker = regex::bytes::Regex::new(r"\(@\)").unwrap();
    for (name, text) in files {
        std::fs::write(folder.join(name), marker.replace_all(text, PARAMETERS.as_bytes())).unwrap();
    }
    Header::read(&folder.join(files[0].0))?.bot(rules, limits)
}

/// Compiles the first of `files`, in which `(@)` stands for the parameters of `machine_move`.
pub fn build(files: &[(&str, &[u8])]) -> Result<OutsideBot, Error> {
    build_with(files, AnyRules::standard(GameKind::Duel), Limits::default())
}

#[track_caller]
fn assert_refused(bot: Result<OutsideBot, Error>, words: &[&str]) {
    let message = bot.err().expect("it is refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn an_entry_from_windows_plays_unchanged() {
    if lacks_cxx() {
        return;
    }
    // 0x95 0x5c is one GBK character, whose second byte is that of a backslash.
    let entry = b"#include \"Snake.h\"\r\n#include <Windows.H>\r\n#include<conio.h>\r\n\
        #include <Math.h>\r\n#include \".\\Helper.h\"\r\n\
        // int machine_move7(@) { \xd6\xd0\x95\x5c\r\n\
        int size = 1, y1, index, open[9], read, dup, dup2, requests, number;\r\n\
        #if 0\r\nint machine_move(@) { return 0; }\r\n#endif\r\n\
        int early = printf(\"%d\\n\", getchar());\r\n\
        int no_return() { y1++; }\r\n\
        int main() { return 0; }\r\n\
        int machine_move25(@)\r\n{\r\n\
            char big[32 << 20]; int unset; MEM(open, 0); new int[99];\r\n\
            no_return(); Sleep(5000); getch(); kbhit(); cin >> unset;\r\n\
            system(\"read line\");\r\n\
            cout << sizeof \"\x95\x5c\" << \"\xd6\xd0\" << endl;\r\n\
            return size + y1 + helper();\r\n}\r\n\x1a";
    let helper = b"\xef\xbb\xbf#pragma once\n#include \"helper.h\"\nint helper() { return 1; }";
    let files = [("entry.h", &entry[..]), ("helper.h", helper), ("snake.h", b"#error not ours")];
    let bot = build(&files).unwrap();
    assert_eq!(ask_once(&bot, &opening()), (Ok(3), "-1\n3中\n".into()));

    let mut player = bot.clone();
    let moves = [(); 3].map(|()| player.choose(&opening(), &mut Rng::new(0)).unwrap().index());
    assert_eq!(moves, [3, 4, 5], "globals last for a game");
    assert_eq!(ask_once(&player, &opening()).0, Ok(3), "and no longer");
}

#[test]
fn the_courses_helpers_and_the_windows_console_are_there() {
    if lacks_cxx() {
        return;
    }
    let entry = b"#include \"snake.h\"
        int machine_move(@) {
            int first = brand(); bsrand(); cls(); GOTO(1, 2); setcolor(7); HideCursor();
            HANDLE console = GetStdHandle(STD_OUTPUT_HANDLE);
            CONSOLE_CURSOR_INFO cursor = {1, 0}; SetConsoleCursorInfo(console, &cursor);
            CONSOLE_SCREEN_BUFFER_INFO screen; GetConsoleScreenBufferInfo(console, &screen);
            DWORD written; COORD home = {0, 0}; SetConsoleTitle(TEXT(\"snake\"));
            FillConsoleOutputCharacter(console, ' ', screen.dwSize.X, home, &written);
            LARGE_INTEGER rate, now; QueryPerformanceFrequency(&rate); QueryPerformanceCounter(&now);
            SYSTEMTIME today; GetLocalTime(&today); timeGetTime(); GetTickCount64();
            if (GetAsyncKeyState(VK_UP) || _kbhit() || !rate.QuadPart || today.wYear < 2020) return 0;
            return max(maxiterationtime / 100, 1); }";
    assert_eq!(ask_once(&build(&[("bot.h", entry)]).unwrap(), &opening()), (Ok(2), "".into()));
}

#[test]
fn a_header_may_take_the_helpers_names_for_its_own() {
    if lacks_cxx() {
        return;
    }
    let entry = b"enum BOOL { FALSE, TRUE }; int cls = 1; void setcolor(int) {}
        int machine_move(@) { return cls + TRUE; }";
    assert_eq!(ask_once(&build(&[("bot.h", entry)]).unwrap(), &opening()).0, Ok(2));
}

#[test]
fn a_changed_neighbour_is_compiled_again_and_old_names_compile() {
    if lacks_cxx() {
        return;
    }
    let entry = b"#include \"next.h\"\nint machine_move(@) { return next; }";
    for (action, text) in [(1, b"int next = 1, random;"), (2, b"int next = 2, select;")] {
        let bot = build(&[("bot.h", entry), ("next.h", text)]).unwrap();
        assert_eq!(ask_once(&bot, &opening()).0, Ok(action));
    }
}

#[test]
fn random_numbers_follow_the_games_seed() {
    if lacks_cxx() {
        return;
    }
    let entry =
        b"int early = rand(); int machine_move(@) { cout << early << ' ' << brand(); return 0; }";
    let bot = build(&[("bot.h", entry)]).unwrap();
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let mut player = bot.clone();
        player.choose(&opening(), &mut Rng::new(seed)).unwrap();
        Agent::<Duel>::take_output(&mut player)
    });
    assert_eq!(first, again);
    assert!(first.split(' ').zip(other.split(' ')).all(|(first, other)| first != other));
}

#[test]
fn a_misbehaving_header_forfeits() {
    if lacks_cxx() {
        return;
    }
    let entry = b"int machine_move(@) { switch (gp.success_num) {
        case 1: puts(\"boxed in\"); return *(int *)0;
        case 2: return -1;
        case 3: for (;;) puts(\"a flood of text, a flood of text, a flood of text\");
        case 4: for (;;) memset(malloc(1 << 20), 1, 1 << 20);
        case 6: puts(\"malloc: Cannot allocate memory\"); exit(1);
        case 7: puts(\"sh: gone: not found\"); exit(127);
        default: for (int i = 0; i < 50000; i++) puts(\"1\"); return 2; } }";
    let mut limits = Limits::default();
    (limits.move_time, limits.memory_mib, limits.output_mib) = (Duration::from_secs(20), 32, 1);
    let bot = build_with(&[("bot.h", entry)], AnyRules::standard(GameKind::Duel), limits).unwrap();
    let ask = |target| {
        let mut rules = DuelRules::default();
        rules.target = target;
        ask_once(&bot, &Duel::new(rules).unwrap())
    };
    assert_eq!(ask(1), (Err("crashed: segmentation fault".into()), "boxed in\n".into()));
    assert_eq!(ask(2).0.unwrap_err(), "answered `-1` instead of a move from 0 to 7");
    assert_eq!(ask(3).0.unwrap_err(), "printed more than 1 MiB");
    assert_eq!(ask(4).0.unwrap_err(), "used more than 32 MiB of memory");
    assert!(ask(6).0.unwrap_err().starts_with("exited with status 1 after printing `malloc"));
    assert!(ask(7).0.unwrap_err().starts_with("exited with status 127"));
    let (answer, printed) = ask(5);
    assert_eq!(answer, Ok(2));
    assert!(printed.len() < 66_000 && printed.contains("[34464 bytes left out]"));
}

#[test]
fn a_header_cannot_blame_the_machine() {
    if lacks_cxx() {
        return;
    }
    let early =
        b"int early = (puts(\"not found\"), exit(127), 0); int machine_move(@) { return 0; }";
    let forfeit = build(&[("early.h", early)]).unwrap().choose(&opening(), &mut Rng::new(0));
    assert_eq!(forfeit.unwrap_err().failure(), None);
    let full = b"#error No space left on device\nint machine_move(@) { return 0; }";
    assert!(matches!(build(&[("full.h", full)]), Err(Error::File { .. })));
}

#[test]
fn a_header_from_unix_keeps_its_library() {
    if lacks_cxx() {
        return;
    }
    let entry = b"int machine_move(@) { uint OUT = random() * 0; cls(); retr std::max(OUT, 2u); }";
    assert_eq!(ask_once(&build(&[("bot.h", entry)]).unwrap(), &opening()).0, Ok(2));
}

#[test]
fn what_cannot_play_is_refused_with_the_cause() {
    if lacks_cxx() {
        return;
    }
    let broken = b"\nint machine_move(@) { return undeclared; }";
    assert_refused(build(&[("bad.h", broken)]), &["does not compile", "bad.h:2:", "undeclared"]);
    assert_refused(build(&[("none.h", b"// machine_move(@) {}")]), &["defines no `machine_move`"]);
    let two = b"int machine_move1(@) { return 1; } int machine_move2(@) { return 2; }";
    assert_refused(build(&[("two.h", two)]), &["machine_move1 and machine_move2"]);
    assert_eq!(ask_once(&build(&[("machine02.h", two)]).unwrap(), &opening()).0, Ok(2));

    let refuses = |rules, limits, words| {
        assert_refused(build_with(&[("bad.h", broken)], rules, limits), words)
    };
    let mut hurried = Limits::default();
    hurried.compile_time = Duration::from_millis(1);
    refuses(AnyRules::standard(GameKind::Duel), hurried, &["did not compile within 1ms"]);
    refuses(AnyRules::standard(GameKind::Solo), Limits::default(), &["only the duel"]);
    let changes: [fn(&mut DuelRules); 7] = [
        |rules| rules.rows = 50,
        |rules| rules.columns = 50,
        |rules| rules.food_per_level = 21,
        |rules| rules.obstacles = 21,
        |rules| rules.speed_props = 2,
        |rules| rules.stars = 3,
        |rules| rules.target = 98,
    ];
    for change in changes {
        let mut rules = DuelRules::default();
        change(&mut rules);
        refuses(rules.into(), Limits::default(), &["`rules.", "hold at most"]);
    }
}

/// Prints every number that is not zero, by name.
const INSPECTOR: &[u8] = br#"
    #define INTS(name, place) for (size_t i = 0; i < sizeof(place) / sizeof(int); i++) \
        if (((int *)&(place))[i]) printf("%s[%d]=%d\n", name, (int)i, ((int *)&(place))[i]);
    #define FIELD(name) INTS(#name, gp.name)
    int machine_move(@) {
        INTS("snake", *(int (*)[1000])snake) INTS("len", *(int (*)[5])len)
        INTS("direct", *(int (*)[5])direct) INTS("t", t)
        FIELD(n) FIELD(m) FIELD(success_num) FIELD(totalfoodnum) FIELD(currentfoodnum) FIELD(food)
        FIELD(wallnum) FIELD(wall) FIELD(speednum) FIELD(speedprops) FIELD(speedowner)
        FIELD(step_speed) FIELD(obliquenum) FIELD(obliqueprops) FIELD(obliqueowner) FIELD(panel)
        FIELD(stage)
        return 0;
    }"#;

fn inspection(duel: &Duel) -> String {
    let point = |cell: &Cell| [cell.row() as i32, 2 * cell.column() as i32];
    let places = |item| duel.dealt(item).iter().flat_map(point).collect();
    let count = |item| vec![duel.items(item).len() as i32];
    let (mut snakes, mut panel) = (vec![0; 1000], vec![0; 5000]);
    for seat in Seat::BOTH {
        for (index, cell) in duel.snake(seat).cells().enumerate() {
            snakes[200 * seat.index() + 2 * (index + 1)..][..2].copy_from_slice(&point(&cell));
        }
    }
    for (item, mark) in [(Item::Food, 1), (Item::Obstacle, 2), (Item::Speed, 3), (Item::Star, 4)] {
        duel.items(item).iter().for_each(|cell| panel[100 * cell.row() + 2 * cell.column()] = mark);
    }
    let fields: [(&str, Vec<i32>); 21] = [
        ("snake", snakes),
        ("len", Seat::BOTH.map(|seat| duel.score(seat) as i32 + 3).into()),
        ("direct", Seat::BOTH.map(|seat| duel.snake(seat).heading().index() as i32).into()),
        ("t", vec![duel.mover().index() as i32]),
        ("n", vec![28]),
        ("m", vec![76]),
        ("success_num", vec![35]),
        ("totalfoodnum", vec![10]),
        ("currentfoodnum", count(Item::Food)),
        ("food", places(Item::Food)),
        ("wallnum", count(Item::Obstacle)),
        ("wall", places(Item::Obstacle)),
        ("speednum", count(Item::Speed)),
        ("speedprops", places(Item::Speed)),
        ("speedowner", vec![duel.speed_holder().map_or(-1, |seat| seat.index() as i32)]),
        ("step_speed", vec![duel.speed_counter() as i32]),
        ("obliquenum", count(Item::Star)),
        ("obliqueprops", places(Item::Star)),
        ("obliqueowner", Seat::BOTH.map(|seat| duel.has_star(seat).into()).into()),
        ("panel", panel),
        ("stage", vec![duel.level() as i32]),
    ];
    let lines = fields.into_iter().flat_map(|(name, numbers)| {
        let set = numbers.into_iter().enumerate().filter(|&(_, number)| number != 0);
        set.map(move |(index, number)| format!("{name}[{index}]={number}\n"))
    });
    lines.collect()
}

#[test]
fn a_header_sees_every_field_of_the_position() {
    if lacks_cxx() {
        return;
    }
    let bot = build(&[("inspector.h", INSPECTOR)]).unwrap();
    let mut seen = String::new();
    for seed in 0..4 {
        let (mut game, mut rng) = (Game::start(Duel::default(), seed), Rng::new(seed));
        for turn in 0.. {
            let duel = game.position();
            if turn % 23 == 0 {
                let printed = ask_once(&bot, duel).1;
                assert_eq!(printed, inspection(duel));
                seen += &printed;
            }
            let choice = towards_a_prop(duel).unwrap_or(Greedy.choose(duel, &mut rng).unwrap());
            if game.play(choice).is_some() {
                break;
            }
        }
    }
    let rare =
        ["speedowner[0]=1", "step_speed[0]=51", "obliqueowner[1]=1", "wallnum[0]=20", "stage[0]=3"];
    assert_eq!(rare.map(|line| seen.contains(line)), [true; 5]);
}

fn towards_a_prop(duel: &Duel) -> Option<Direction> {
    let prop = duel.items(Item::Speed).first().or(duel.items(Item::Star).first())?;
    let head = duel.snake(duel.mover()).head();
    duel.safe_moves().iter().min_by_key(|&direction| head.step(direction).manhattan(*prop))
}
