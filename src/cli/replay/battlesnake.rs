//! `replay` of a game of Battlesnake.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use snake_env::Error;
use snake_env::battlesnake::Recording;

use super::{Args, check_exports, watch};
use crate::AgentSpec;
use crate::cli::output::{note, print, print_json};
use crate::cli::outputs::{self, Kind};
use crate::view::battlesnake::Review;
use crate::view::page;
use crate::view::terminal::{self, BattlesnakePlayback};

pub fn run(args: &Args, game: &Recording, model: Option<&AgentSpec>) -> Result<()> {
    check_exports(args, model, [Kind::JSONL, Kind::REQUEST])?;
    let in_file = |cause| Error::file(&args.file, cause);
    let unreadable =
        |cause| Error::file(&args.file, format!("cannot be shown to a model, since {cause}"));
    let network = match model {
        Some(spec) => {
            let start =
                game.turns[0].position(game.players.first().map(|player| player.id.as_str()));
            Some((spec.label(), args.roster.roster()?.network(spec, &start.map_err(unreadable)?)?))
        }
        None => None,
    };
    let review = Review::new(game, network).map_err(unreadable)?;
    let at = args.round.map_or(Ok(review.last()), |turn| game.find_turn(turn)).map_err(in_file)?;
    let request = args.board.as_ref().map(|_| request(game, at, args.snake.as_deref()));
    if let Some((path, request)) = args.board.as_ref().zip(request.transpose().map_err(in_file)?) {
        outputs::write(path, request.0)?;
        note(format!("`you` is {:?} there; --snake names another", request.1));
    }
    if let Some(path) = &args.png {
        outputs::write(path, review.picture(at).to_png()?)?;
    }
    if let Some(path) = &args.out {
        outputs::write(path, game.to_jsonl())?;
    }
    if let Some(path) = &args.html {
        outputs::write(path, page::battlesnake::html(&review, args.speed))?;
    }
    if let Some(path) = &args.gif {
        let mut gif = Vec::new();
        review.write_gif(args.speed, &mut gif)?;
        outputs::write(path, gif)?;
        outputs::warn_of_missing_letters(&review.names.concat(), "a page with --html");
    }
    args.exports().into_iter().flatten().for_each(|path| note(format!("wrote {}", path.display())));

    if args.json {
        let winner = game.winner.map(|winner| &game.players[winner].name);
        let mut result = json!({ "game": "battlesnake", "winner": winner, "rounds": game.last().turn, "is_finished": game.is_finished, "snakes": game.players });
        if model.is_some() {
            (result["drops"], result["position"]) = (json!(review.drops()), review.study(at));
        }
        return print_json(&result);
    }
    if !args.exports_anything() && terminal::is_available() {
        let save = |at| save_position(&args.file, &review, at);
        watch(&mut BattlesnakePlayback::new(&review, args.speed, args.paused, &save))?;
    }
    print(format!("{}\n{}.", review.names.join(" against "), review.verdict().result))?;
    review.exits().into_iter().try_for_each(|(.., sentence)| print(sentence))?;
    review.drops().iter().try_for_each(print)
}

/// The request of a turn, as it is put to `snake`, or else to its own `you` or the first one left,
/// and that snake's name.
fn request(game: &Recording, at: usize, snake: Option<&str>) -> Result<(String, String), Error> {
    let mut request = game.turns[at].clone();
    let you = request.find(snake).or_else(|cause| {
        if snake.is_none() && !request.board.snakes.is_empty() { Ok(0) } else { Err(cause) }
    })?;
    request.you = request.board.snakes[you].clone();
    Ok((format!("{}\n", json!(request)), request.you.name))
}

/// Saves a position in the working folder in both forms, and says where.
fn save_position(file: &Path, review: &Review, at: usize) -> Result<String> {
    let name = format!(
        "{}-turn-{}",
        file.file_stem().unwrap_or_default().display(),
        review.game.turns[at].turn
    );
    let free = |extension| outputs::free_name(&Path::new(&name).with_added_extension(extension));
    let (picture, text) = (free("png")?, free("json")?);
    outputs::write(&text, request(review.game, at, None)?.0)?;
    outputs::write(&picture, review.picture(at).to_png()?)?;
    Ok(format!("Saved {} and {}.", picture.display(), text.display()))
}
