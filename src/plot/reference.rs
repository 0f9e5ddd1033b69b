//! The level lines that curves are compared with.

use snake_env::{AnyRules, Error, GameKind, with_any_game};
use snake_eval::{Match, Summary};

use super::line::Reference;
use super::source::Run;
use crate::{AgentSpec, Roster};

const GAMES: u64 = 500;

#[derive(Clone, Default)]
pub enum Baseline {
    /// The game's own, if it has one for the column.
    #[default]
    Usual,
    At(f64),
    /// What this agent achieves in the runs' place.
    Of(AgentSpec),
    Hidden,
}

impl Baseline {
    /// Its lines in a chart of `column`, whose curves were played against `opponents`.
    pub(super) fn lines(
        &self,
        runs: &[&Run],
        column: &str,
        opponents: &[&str],
    ) -> Result<Vec<Reference>, Error> {
        let measure = column.rsplit('.').next().unwrap_or(column);
        let has_opponents = runs.iter().all(|run| run.game().has_opponents());
        Ok(match (self, measure) {
            (Self::At(height), _) => vec![(format!("baseline ({height})"), *height)],
            (Self::Of(agent), _) => {
                let line = |opponent: &&str| {
                    let height = achieved(agent, opponent, runs, measure)?;
                    let against = (opponents.len() > 1).then(|| format!(" against {opponent}"));
                    let name = agent.label().to_owned() + &against.unwrap_or_default();
                    Ok((format!("{name} ({height:.2})"), height))
                };
                opponents.iter().map(line).collect::<Result<_, Error>>()?
            }
            (Self::Usual, "elo") => anchors(runs, column)?,
            (Self::Usual, "score" | "episode_score") if has_opponents => {
                vec![("even with the opponent".into(), 0.5)]
            }
            (Self::Usual, "mean_food" | "episode_food")
                if matches!(shared_rules(runs), Some(AnyRules::Solo(_))) =>
            {
                let food = achieved(&"greedy".parse()?, "", runs, measure)?;
                vec![(format!("baseline bot: greedy ({food:.1})"), food)]
            }
            _ => Vec::new(),
        })
    }
}

fn shared_rules(runs: &[&Run]) -> Option<AnyRules> {
    let rules = |run: &&Run| run.config.as_ref()?.rules().ok();
    runs.first().and_then(rules).filter(|&first| runs.iter().all(|run| rules(run) == Some(first)))
}

/// The `measure` of `agent` by the rules of `runs`, against `opponent` in the duel.
fn achieved(agent: &AgentSpec, opponent: &str, runs: &[&Run], measure: &str) -> Result<f64, Error> {
    let refusal = |problem: &str| Error::setting("--baseline", problem);
    let read: fn(Summary) -> f64 = match measure {
        "score" | "episode_score" => |games| games.score,
        "mean_food" | "episode_food" => |games| games.mean_food,
        "mean_moves" | "episode_steps" => |games| games.mean_moves,
        "elo" => return Err(refusal("cannot rate an agent; give it to `ladder` as --anchor")),
        _ => return Err(refusal("can be an agent only for a score, food or moves; give a number")),
    };
    let unmeasurable = |why: &str| refusal(&format!("cannot be measured: {why}; give a number"));
    let rules = shared_rules(runs)
        .ok_or_else(|| unmeasurable("the curves lack a config.toml, or differ in their rules"))?;
    let other = match (rules.kind(), opponent.parse::<AgentSpec>()) {
        (GameKind::Solo, _) => None,
        _ if opponent.is_empty() => return Err(unmeasurable("this column names no opponent")),
        // Drawing a file must not run a command that is written in it.
        (_, Ok(other)) if other.is_outside() => {
            return Err(unmeasurable(&format!("the opponent `{opponent}` is an outside bot")));
        }
        (_, other) => Some(other.map_err(|cause| unmeasurable(&cause.to_string()))?),
    };
    let roster = Roster::default();
    let summary = with_any_game!(rules, |template| {
        let agent = roster.build(agent, &template)?;
        let other = other.map(|other| roster.build(&other, &template)).transpose()?;
        let series = Match::new(&template, &*agent).games(GAMES);
        other.iter().fold(series, |series, other| series.against(&**other)).summary()?
    });
    summary.forfeit_note().map_or(Ok(()), |forfeits| Err(unmeasurable(&forfeits)))?;
    Ok(read(summary))
}

/// The anchors of ladders, each at its rating in the first that has it.
fn anchors(runs: &[&Run], column: &str) -> Result<Vec<Reference>, Error> {
    let mut all = Vec::<Reference>::new();
    for (sheet, _) in runs.iter().filter_map(|run| run.find(column)) {
        let own = sheet.anchors()?;
        if let Some(((zero, _), (other, _))) = all.first().zip(own.first())
            && zero != other
        {
            let problem = format!(
                "counts Elo from `{other}`, not from `{zero}`; give all the runs to one `ladder`"
            );
            return Err(Error::file(&sheet.path, problem));
        }
        for anchor in own {
            if all.iter().all(|known| known.0 != anchor.0) {
                all.push(anchor);
            }
        }
    }
    Ok(all
        .into_iter()
        .map(|(name, elo)| (format!("{name} ({})", elo.round() + 0.0), elo))
        .collect())
}
