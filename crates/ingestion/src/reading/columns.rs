//! The usual English and German headings.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum ImportField {
    MemberNumber,
    Name,
    FirstName,
    LastName,
    Email,
    BirthDate,
    Balance,
    Level,
    Plan,
    ExternalId,
    MemberId,
    Ignore,
}

/// How sure a column's field is. Of two columns for one field, the surer is read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Vague,
    Usual,
    Told,
}

/// For each field: the usual headings, and vague ones.
#[rustfmt::skip]
const HEADINGS: [(ImportField, &str, &str); 11] = {
    use ImportField::*;
    [
        (MemberNumber,
            "membernumber memberno membernr membershipnumber membershipno membershipid \
             mitgliedsnummer mitgliedsnr mitgliednummer mitgliednr mitgliedernummer mitgliedernr \
             mitglnr mitglnummer mnr mitgliedsid",
            "id no nr number nummer contactid userid customerid customernumber kundennummer kundennr"),
        (Name, "name fullname membername vollername vollstandigername vorundnachname",
            "displayname member mitglied player spieler"),
        (FirstName, "firstname givenname forename vorname", "first rufname"),
        (LastName, "lastname surname familyname nachname familienname zuname", "last"),
        (Email, "email emailaddress emailadresse mail mailadresse",
            "email1 emailprivat primaryemail"),
        (BirthDate, "birthdate dateofbirth dob birthday geburtsdatum geburtstag gebdatum gebdat",
            "born geboren geborenam geb"),
        (Balance, "balance openingbalance accountbalance walletbalance guthaben saldo kontostand",
            ""),
        (Level, "level playinglevel skilllevel spielstarke spielstaerke", ""),
        (Plan, "plan membershipplan membershiptype membershiplevel tarif beitragsart mitgliedsart", ""),
        (ExternalId, "externalid externeid", ""),
        (MemberId, "memberid", ""),
    ]
};

/// Letters and digits alone, in lower case and without accents.
pub fn plain(text: &str) -> String {
    text.nfkd().filter(|sign| sign.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A unit in brackets is passed over, unless it may change what the numbers mean.
pub fn recognise(heading: &str) -> Option<(ImportField, Certainty)> {
    let (name, unit) = heading.split_once(['(', '[']).unwrap_or((heading, ""));
    let unit = plain(unit);
    if unit.contains("cent") || ["ct", "pence", "rappen"].contains(&&*unit) {
        return None;
    }
    let name = plain(name);
    let name = ["ineur", "ineuro", "eur", "chf", "gbp", "usd"]
        .iter()
        .find_map(|currency| name.strip_suffix(currency))
        .unwrap_or(&name);
    let among = |names: &str| names.split_whitespace().any(|it| it == name);
    HEADINGS.iter().find_map(|&(field, usual, vague)| {
        let certainty = among(usual).then_some(Certainty::Usual);
        Some((field, certainty.or(among(vague).then_some(Certainty::Vague))?))
    })
}
