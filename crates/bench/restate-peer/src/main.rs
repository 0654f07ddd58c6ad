//! A durable workflow of three steps that do nothing: the least that a three-event saga can be.

use restate_sdk::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct Saga;

#[restate_sdk::workflow]
impl Saga {
    #[handler]
    async fn run(&self, context: WorkflowContext<'_>) -> Result<Json<String>, HandlerError> {
        for _ in 0..3 {
            context.run(|| async { Ok(()) }).await?;
        }
        Ok(Json("OPEN".to_owned()))
    }
}

#[tokio::main]
async fn main() {
    let address = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let endpoint = Endpoint::builder().bind(Saga).build();
    HttpServer::new(endpoint).listen_and_serve(address.expect("an address to listen on")).await;
}
