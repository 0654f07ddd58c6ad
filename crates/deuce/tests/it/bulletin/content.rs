use deuce_testkit::{Call, Client, text};
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use crate::app::Backend;

on_both_backends!(
    a_second_identical_upload_changes_nothing_and_an_edit_keeps_what_it_leaves_out,
    an_upload_is_never_served_as_a_page,
    a_file_of_the_largest_size_comes_back_whole_and_bad_input_is_refused_by_name,
    managers_write_and_only_their_club_reads,
);

/// One pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

fn upload(client: &Client, path: String, fields: &[(&str, &str)], file: (&str, &[u8])) -> Call {
    let part = Part::bytes(file.1.to_vec()).file_name(file.0.to_owned()).mime_str("text/html");
    let form =
        fields.iter().fold(Form::new().part("file", part.unwrap()), |form, (name, value)| {
            form.text(name.to_string(), value.to_string())
        });
    client.call(Method::POST, path).with(|request| request.multipart(form))
}

fn path_of(item: &Value) -> String {
    format!("/content/{}", text(&item["contentId"]))
}

fn download(client: &Client, item: &Value) -> Call {
    client.outside(Method::GET, text(&item["file"]["path"]))
}

async fn a_second_identical_upload_changes_nothing_and_an_edit_keeps_what_it_leaves_out(
    backend: Backend,
) {
    let club = backend.club().await;
    let (manager, news) = (&club.operator, club.path("/news"));
    let tag = manager.post(club.path("/tags"), json!({"title": "Juniors"})).await.expect(201);
    let tag_id = text(&tag["contentId"]);
    let fields =
        [("externalId", "n1"), ("title", "We open"), ("body", "In\r\nMay"), ("tags", &tag_id)];
    let send = |query| upload(manager, format!("{news}{query}"), &fields, ("a.gif", GIF));

    assert_eq!(send("?dryRun=true").await.expect(200)["result"], "created");
    assert!(manager.items(&news).await.is_empty());
    let first = send("").key(&club.id).await.expect(201);
    assert_eq!(send("").key(&club.id).await.expect(201), first);
    let second = send("").await;
    assert_eq!((second.header("etag"), &second.body["result"]), ("\"1\"", &json!("unchanged")));

    let edit = json!({"externalId": "n1", "title": "We open early"});
    let edited = manager.post(&news, edit).await.expect(200);
    assert_eq!((&edited["result"], &edited["body"]), (&json!("updated"), &json!("In\nMay")));
    assert_eq!((&edited["file"], &edited["tags"][0]["title"]), (&first["file"], &json!("Juniors")));
    assert_eq!(download(manager, &edited).await.body, str::from_utf8(GIF).unwrap());
    let stale =
        manager.patch(path_of(&first), json!({"title": "Late"})).header("If-Match", "\"1\"");
    stale.await.refused(412, "stale_version");

    manager.post(&news, json!({"title": "Older", "date": "2020-01-01"})).await.expect(201);
    let titles = async |query: &str| {
        let items = manager.items(format!("{news}{query}")).await;
        items.iter().map(|item| text(&item["title"])).collect::<Vec<_>>()
    };
    assert_eq!(titles("").await, ["We open early", "Older"]);
    assert_eq!(titles(&format!("?tag={tag_id}")).await, ["We open early"]);
    assert_eq!(titles("?externalId=n1").await, ["We open early"]);

    manager.delete(path_of(&tag)).await.expect(204);
    assert_eq!(manager.get(path_of(&first)).await.expect(200)["tags"], json!([]));
    manager.delete(path_of(&first)).await.expect(204);
    download(manager, &first).await.refused(404, "unknown_content");
    assert_eq!(titles("").await, ["Older"]);
}

async fn an_upload_is_never_served_as_a_page(backend: Backend) {
    let club = backend.club().await;
    let other = "application/octet-stream";
    for (name, bytes, media_type, disposition) in [
        (
            "../Grüße.html",
            &b"<script>1</script>"[..],
            other,
            r#"attachment; filename="Gr__e.html""#,
        ),
        ("a.png", b"<svg onload='1'/>", other, r#"attachment; filename="a.png""#),
        ("a;b.pdf", b"%PDF-1.7", "application/pdf", r#"attachment; filename="a_b.pdf""#),
        ("a.gif", GIF, "image/gif", r#"inline; filename="a.gif""#),
    ] {
        let send = |path| upload(&club.operator, club.path(path), &[], (name, bytes));
        let document = send("/documents").await.expect(201);
        let served = download(&club.operator, &document).await;
        assert_eq!(served.body, str::from_utf8(bytes).unwrap());
        assert_eq!(served.header("content-type"), media_type);
        assert!(served.header("content-disposition").starts_with(disposition), "{served:?}");
        assert_eq!(served.header("x-content-type-options"), "nosniff");
        assert!(served.header("content-security-policy").starts_with("sandbox"));
        let again =
            download(&club.operator, &document).header("If-None-Match", served.header("etag"));
        again.await.expect(304);
        assert_eq!(send("/images").await.status, if bytes == GIF { 201 } else { 422 });
    }
}

async fn a_file_of_the_largest_size_comes_back_whole_and_bad_input_is_refused_by_name(
    backend: Backend,
) {
    let club = backend.club().await;
    let send = |fields: &[_], size| {
        upload(&club.operator, club.path("/documents"), fields, ("big.txt", &vec![b'x'; size]))
    };
    let largest = send(&[], 8_000_000).await.expect(201);
    assert!(download(&club.operator, &largest).await.body == "x".repeat(8_000_000));

    let no_file = club.operator.post(club.path("/documents"), json!({"title": "Rules"}));
    for (call, status, code, named) in [
        (send(&[], 8_000_001), 413, "too_large", "8000000"),
        (send(&[], 0), 422, "invalid_value", "empty"),
        (send(&[("date", "May")], 1), 422, "invalid_value", "date"),
        (send(&[("tags", &club.id)], 1), 422, "unknown_tag", "tags"),
        (no_file, 400, "malformed", "file"),
        (club.operator.post(club.path("/news"), json!({})), 400, "malformed", "title"),
    ] {
        let detail = call.await.refused(status, code);
        assert!(detail.contains(named), "{detail}");
    }
    assert_eq!(club.operator.items(club.path("/documents")).await.len(), 1);
}

async fn managers_write_and_only_their_club_reads(backend: Backend) {
    let club = backend.club().await;
    let (member, stranger) = (club.player().await, backend.club().await.manager().await);
    let add = |client| upload(client, club.path("/images"), &[], ("court.gif", GIF));
    let image = add(&club.operator).await.expect(201);

    download(&member, &image).await.expect(200);
    assert_eq!(member.items(club.path("/images")).await.len(), 1);
    download(&member.anonymous(), &image).await.expect(401);
    for call in [
        add(&member),
        member.patch(path_of(&image), json!({"title": "Mine"})),
        member.delete(path_of(&image)),
        add(&stranger),
        download(&stranger, &image),
        stranger.get(path_of(&image)),
        stranger.get(club.path("/images")),
        stranger.delete(path_of(&image)),
    ] {
        call.await.refused(403, "forbidden");
    }
}
