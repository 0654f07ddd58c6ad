use axum::{
    Router,
    routing::{get, post},
};
use futures::join;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    Page, Result,
    fields::{Fields, invalid},
    roles::{Manager, no_such_page},
    visit::{Visit, text},
};

const PAGE: usize = 40;

pub fn routes() -> Router {
    let action = |action, message| post(move |Manager(visit)| act(visit, action, message));
    Router::new()
        .route("/members", get(members))
        .route("/members/new", get(new_member).post(add))
        .route("/members/invite", post(invite))
        .route("/members/codes", post(make_codes))
        .route("/members/export", get(export))
        .route("/members/{id}", get(member).post(edit))
        .route("/members/{id}/approve", action("approve", "The member is approved."))
        .route("/members/{id}/lock", action("lock", "The member is locked."))
        .route("/members/{id}/unlock", action("unlock", "The member is unlocked."))
        .route("/members/{id}/erase", post(erase))
}

async fn members(Manager(visit): Manager) -> Page {
    let filter = visit.query.texts(&["search", "state"]);
    let path = visit.in_club("/members");
    let (members, mail) = join!(visit.page(&path, PAGE, filter), visit.get("/mail"));
    visit.render("manage/members", json!({"members": members?, "mail": mail.ok()}))
}

async fn new_member(Manager(visit): Manager) -> Page {
    visit.render("manage/new-member", json!({}))
}

async fn add(Manager(visit): Manager) -> Page {
    let member = visit.post(&visit.in_club("/members"), details(&visit.form)?).await?;
    let page = visit.in_club(&format!("/members/{}", text(&member["memberId"])));
    visit.done(&page, "The member is added.")
}

async fn member(Manager(visit): Manager) -> Page {
    let (member, mail) = join!(of_this_club(&visit), visit.get("/mail"));
    visit.render("manage/member", json!({"member": member?, "mail": mail.ok()}))
}

async fn invite(Manager(visit): Manager) -> Page {
    for id in chosen(&visit)? {
        visit.act(&format!("/members/{id}/invitation-mail")).await?;
    }
    visit.back("The mail is on its way.")
}

/// The codes are known only now, so this answers with the page itself.
async fn make_codes(Manager(mut visit): Manager) -> Page {
    let ids = chosen(&visit)?;
    let people = visit.people([&json!({"players": ids})]).await?;
    let mut slips = vec![];
    for member in ids.iter().filter_map(|id| people.get(id.to_string())) {
        let path = format!("/members/{}/invitation-code", text(&member["memberId"]));
        slips.push(json!({"name": member["name"], "invitation": visit.act(&path).await?}));
    }
    visit.url = visit.form_page().unwrap_or("/").to_owned();
    visit.render("manage/codes", json!({"slips": slips}))
}

/// The members that a form names: one, or those of one page of the list.
fn chosen(visit: &Visit) -> Result<Vec<Uuid>> {
    let ids = visit.form.all("member").into_iter().map(|id| id.parse().ok());
    let ids = ids.collect::<Option<Vec<_>>>().filter(|ids| ids.len() <= PAGE);
    Ok(ids.ok_or_else(|| invalid("member", &format!("expected up to {PAGE} members")))?)
}

async fn export(Manager(visit): Manager) -> Page {
    visit.relay(&visit.in_club("/member-export")).await
}

/// The member in the path. One of another club would be shown with the wrong currency.
pub async fn of_this_club(visit: &Visit) -> Result<Value> {
    let member = visit.get(&path(visit)).await?;
    (member["clubId"] == visit.club["clubId"]).then_some(member).ok_or_else(no_such_page)
}

async fn edit(Manager(visit): Manager) -> Page {
    visit.patch(&path(&visit), details(&visit.form)?).await?;
    visit.back("The member's details are saved.")
}

async fn act(visit: Visit, action: &str, message: &str) -> Page {
    visit.act(&format!("{}/{action}", path(&visit))).await?;
    visit.back(message)
}

async fn erase(Manager(visit): Manager) -> Page {
    visit.delete(&path(&visit)).await?;
    visit.done(&visit.in_club("/members"), "The member's personal data is erased.")
}

fn details(form: &Fields) -> Result<Value> {
    let mut details = form.texts(&["name", "email", "memberNumber", "birthDate", "role", "plan"]);
    details["level"] = form.number("level")?.into();
    Ok(details)
}

fn path(visit: &Visit) -> String {
    format!("/members/{}", visit.id)
}
