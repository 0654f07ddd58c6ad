//! The level questionnaire, the members' answers, and the levels that follow from them.

use deuce_contracts::member::Level;
use deuce_runtime::Result;
use serde_json::json;

use super::{
    members::{self, Wish},
    site::Site,
};
use crate::domain::{
    document::{ImportClub, ImportLevel, ImportQuestionnaire},
    line::ImportFault,
    person::Details,
    roster::Roster,
};

pub async fn run(site: &Site<'_>, club: &ImportClub, kept: &mut Option<Roster>) -> Result<()> {
    let Some(players) = &club.players else { return Ok(()) };
    let wanted = players.questionnaire.as_ref();
    if wanted.is_some() && !site.amend("questionnaire", "questionnaire", Ok(json!(wanted))).await? {
        return Ok(());
    }
    let present: Option<ImportQuestionnaire> =
        serde_json::from_value(site.get("questionnaire").await?)?;

    let wishes = (1..).zip(&players.levels).map(|(row, given)| {
        let wish = level(given, wanted.or(present.as_ref())).map(|level| Wish {
            details: Details {
                level: Some(level),
                answers: given.answers.as_deref().map(Box::from),
                ..Details::default()
            },
            purse: None,
        });
        (row, given.member.clone(), wish)
    });
    let wishes = wishes.collect();
    let rows = members::named(members::roster(site, kept).await?, wishes);
    members::write(site, "level", rows, None).await
}

fn level(
    given: &ImportLevel,
    questionnaire: Option<&ImportQuestionnaire>,
) -> Result<Level, ImportFault> {
    let invalid =
        |detail| ImportFault::new("invalid_value", detail).at("answers", json!(given.answers));
    let (answers, questions) = match (&given.answers, given.level, questionnaire) {
        (None, Some(level), _) => return Ok(level),
        (Some(answers), None, Some(questionnaire)) => (answers, &questionnaire.questions),
        // A club that a dry run imagines has no questionnaire yet, and any level is news to it.
        (Some(_), None, None) => return Level::try_from(0.0).map_err(invalid),
        _ => return Err(invalid("expected either answers or level")),
    };
    let chosen =
        questions.iter().zip(answers).map(|(question, at)| Some(question.answers.get(*at)?.level));
    let levels = chosen.collect::<Option<Vec<_>>>().filter(|_| answers.len() == questions.len());
    let level = levels.and_then(|levels| Level::mean(&levels));
    level.ok_or_else(|| invalid("expected the index of one answer for each question, from 0"))
}
