//! Documents the shared conventions on every operation, so that a handler states only its own.

use utoipa::{
    PartialSchema,
    openapi::{
        Content, KnownFormat, ObjectBuilder, OpenApi, Ref, RefOr, Required, ResponseBuilder,
        SchemaFormat, Type,
        path::{Operation, ParameterBuilder, ParameterIn},
        security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme},
    },
};

use super::Problem;

const WRITE_HEADERS: [(&str, &str); 3] = [
    ("Idempotency-Key", "A repeat changes nothing and gets the first outcome."),
    ("If-Match", "The ETag last seen. If it is stale, the answer is 412."),
    ("Prefer", "`wait=N` waits up to N seconds (30 at most) for the saga to end."),
];

/// An operation needs a token unless it says `security(())`.
pub fn with_conventions(service: &str, mut api: OpenApi) -> OpenApi {
    let components = api.components.get_or_insert_default();
    components.schemas.insert("Problem".to_owned(), Problem::schema());
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).bearer_format("JWT").build();
    components.add_security_scheme("token", SecurityScheme::Http(bearer));

    for (path, item) in &mut api.paths.paths {
        let writes = [&mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        let writes = writes.into_iter().flatten().map(|operation| (operation, true));
        for (operation, is_write) in item.get.iter_mut().map(|get| (get, false)).chain(writes) {
            describe(service, path, operation, is_write);
        }
    }
    api
}

fn describe(service: &str, path: &str, operation: &mut Operation, is_write: bool) {
    operation.tags = Some(vec![service.to_owned()]);
    operation.operation_id = operation.operation_id.take().map(|name| format!("{service}.{name}"));
    operation.security.get_or_insert_with(|| vec![SecurityRequirement::new("token", [""; 0])]);

    let text = || ObjectBuilder::new().schema_type(Type::String);
    let ids = path
        .split('/')
        .filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
        .map(|name| {
            let uuid = text().format(Some(SchemaFormat::KnownFormat(KnownFormat::Uuid)));
            ParameterBuilder::new()
                .name(name)
                .parameter_in(ParameterIn::Path)
                .required(Required::True)
                .schema(Some(uuid))
        });
    let headers = WRITE_HEADERS.iter().filter(|_| is_write).map(|(name, description)| {
        let header = ParameterBuilder::new().name(*name).parameter_in(ParameterIn::Header);
        header.required(Required::False).description(Some(*description)).schema(Some(text()))
    });
    let parameters = operation.parameters.get_or_insert_default();
    for parameter in ids.chain(headers).map(ParameterBuilder::build) {
        if !parameters
            .iter()
            .any(|declared| matches!(declared, RefOr::T(it) if it.name == parameter.name))
        {
            parameters.push(RefOr::T(parameter));
        }
    }

    for (statuses, description) in [("4XX", "Refused"), ("503", "Unavailable; see Retry-After")] {
        let problem = Content::new(Some(Ref::from_schema_name("Problem")));
        let response =
            ResponseBuilder::new().description(description).content(Problem::MEDIA_TYPE, problem);
        operation.responses.responses.insert(statuses.to_owned(), response.into());
    }
}
