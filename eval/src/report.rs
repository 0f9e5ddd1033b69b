//! A match's results, for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use snake_env::GameKind;

use crate::{ForfeitReason, LossCause, Standing, Summary, WinsDrawsLosses};

/// As `snake-arena eval` prints it, but for the names of the two agents.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline(""))?;
        self.lead
            .iter()
            .try_for_each(|lead| writeln!(f, "{}", lead.verdict(["it", "the other"])))?;
        write!(f, "\n{}", self.details(&BTreeMap::new()))
    }
}

impl Summary {
    /// The one figure that matters most, with its interval and any forfeits. `opponent` may be empty.
    pub fn headline(&self, opponent: &str) -> String {
        let Summary { games, score, .. } = *self;
        let against = if opponent.is_empty() { "" } else { " against " };
        let figure = match *self {
            Summary {
                game: GameKind::Duel | GameKind::Battlesnake,
                score_low: low,
                score_high: high,
                ..
            } => format!(
                "score {score:.3}{against}{opponent} (95% interval {low:.3} to {high:.3}, {games} games)"
            ),
            Summary { game: GameKind::Solo, mean_food, mean_food_low, mean_food_high, .. } => {
                format!(
                    "mean food {mean_food:.2} (95% interval {mean_food_low:.2} to {mean_food_high:.2}, {games} games), {:.1}% of boards filled",
                    100.0 * score
                )
            }
        };
        match self.forfeit_note() {
            Some(forfeits) => format!("{figure}; {forfeits}"),
            None => figure,
        }
    }

    /// The split by seat and by ending, with food, moves and time, and then the losses by cause, each
    /// with its file of `examples` if there is one.
    pub fn details(&self, examples: &BTreeMap<LossCause, String>) -> String {
        let pace = |seconds| format!("{:.1?}", Duration::from_secs_f64(seconds));
        let mut text = match self.game {
            GameKind::Duel => format!(
                "{}\n\nfood {:.1} against {:.1}, {:.0} rounds a game, {} a move against {}",
                duel_table(self),
                self.mean_food,
                self.opponent_mean_food,
                self.mean_rounds,
                pace(self.seconds_per_move),
                pace(self.opponent_seconds_per_move)
            ),
            GameKind::Battlesnake => format!(
                "{}\n\n{:.0} turns a game, {} a move against {}",
                Standing::table(&self.standings),
                self.mean_rounds,
                pace(self.seconds_per_move),
                pace(self.opponent_seconds_per_move)
            ),
            GameKind::Solo => {
                let endings = self.endings.iter();
                let rows =
                    endings.map(|(ending, all)| vec![ending.to_string(), all.games().to_string()]);
                let to_fill =
                    self.mean_moves_to_win.map(|moves| format!(", {moves:.1} to fill the board"));
                format!(
                    "{}\n\n{:.1} moves a game{}, {} a move",
                    table(&["ending", "games"], 1, rows),
                    self.mean_moves,
                    to_fill.unwrap_or_default(),
                    pace(self.seconds_per_move)
                )
            }
        };
        let sides =
            [("agent", &self.forfeit_reasons), ("opponent", &self.opponent_forfeit_reasons)];
        for (side, reasons) in sides {
            for ForfeitReason { reason, games, .. } in reasons {
                let reason = reason.replace(char::is_control, " ");
                text += &format!("\n{games} forfeited by the {side}: {reason}");
            }
        }
        losses(self, examples).iter().fold(text, |text, losses| format!("{text}\n\n{losses}"))
    }
}

/// The losses by cause, the commonest first, each with its example if there is one.
fn losses(summary: &Summary, examples: &BTreeMap<LossCause, String>) -> Option<String> {
    let mut causes: Vec<_> = summary.loss_causes.iter().collect();
    causes.sort_by_key(|&(_, games)| Reverse(games));
    let width = causes.first()?.1.to_string().len();
    let name_width = if summary.game == GameKind::Battlesnake { 20 } else { 11 };
    let describe = |(&cause, &games): (&LossCause, &u64)| {
        let share = 100.0 * games as f64 / summary.results.losses as f64;
        let counts = format!("{games:>width$}  {share:>3.0}%  {cause:<name_width$}  ");
        let example =
            examples.get(&cause).map(|path| format!("\n{:1$}such as {path}", "", counts.len()));
        format!("\n{counts}{}{}", explain(cause, summary.game), example.unwrap_or_default())
    };
    Some(format!("why it lost:{}", causes.into_iter().map(describe).collect::<String>()))
}

fn explain(cause: LossCause, game: GameKind) -> String {
    let words = match (cause, game) {
        (LossCause::Eliminated(cause), _) => return format!("it {}", cause.describe()),
        (LossCause::OutRaced, _) => {
            "it lost the race for food, to the target or by more than a ring held"
        }
        (LossCause::Ringed, _) => "it kept up, but the opponent circled the food that it needed",
        (LossCause::Trapped, GameKind::Duel) => "the opponent shut it in",
        (LossCause::Trapped, _) => "it had no safe move left",
        (LossCause::OwnMistake, GameKind::Duel) => {
            "it shut itself in, or crashed with a safe move left"
        }
        (LossCause::OwnMistake, _) => "it crashed with a safe move left",
        (LossCause::Standoff, _) => "it was behind when time ran out, with no ring against it",
        (LossCause::Starved, _) => "it went too long without food",
        _ => "it failed to answer",
    };
    words.into()
}

fn duel_table(summary: &Summary) -> String {
    let row = |(name, results): (String, WinsDrawsLosses)| {
        let counts = [results.games(), results.wins, results.draws, results.losses]
            .map(|count| count.to_string());
        [name].into_iter().chain(counts).chain([format!("{:.3}", results.score())]).collect()
    };
    let seats =
        [("all", summary.results), ("as white", summary.as_white), ("as pink", summary.as_pink)];
    let endings =
        summary.endings.iter().map(|(ending, &results)| (format!("by {ending}"), results));
    let rows = seats.into_iter().map(|(name, results)| (name.to_owned(), results)).chain(endings);
    table(&["", "games", "wins", "draws", "losses", "score"], 1, rows.map(row))
}

/// A table without borders, whose columns after the first `text_columns` are right-aligned.
#[doc(hidden)]
pub fn table(
    header: &[&str],
    text_columns: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= text_columns {
            column.set_cell_alignment(comfy_table::CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
