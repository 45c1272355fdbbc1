//! The console's URLs, and the checks that a request passes on its way to one.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::actions::{definition, moderation};
use super::failure::Failure;
use super::views::{actors, boards, item, list};
use super::{Console, files};

type Shared = State<Arc<Console>>;
type Work<Arguments> = fn(&Console, Arguments) -> Result<Value>;

/// Strangers' text could not run as a script even if the page made a mistake with it.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn all(console: Arc<Console>) -> Router {
    let writes = Router::new()
        .route("/api/hide", action(moderation::hide))
        .route("/api/show", action(moderation::show))
        .route("/api/block", action(moderation::block))
        .route("/api/unblock", action(moderation::unblock))
        .route("/api/retract", action(moderation::retract))
        .route("/api/apply", action(definition::apply))
        .route_layer(middleware::from_fn_with_state(console.clone(), check_writes));
    Router::new()
        .route("/api/rights", get(rights))
        .route("/api/servers", view(boards::servers))
        .route("/api/boards", view(boards::page))
        .route("/api/board", view(boards::one))
        .route("/api/list", view(list::page))
        .route("/api/list-rows", view(list::rows))
        .route("/api/segment-values", view(list::segment_values))
        .route("/api/item", view(item::explanation))
        .route("/api/item-charts", view(item::charts))
        .route("/api/item-segments", view(item::segments))
        .route("/api/actors", view(actors::of_item))
        .route("/api/actor", view(actors::items))
        .route("/api/review", action(definition::review))
        .merge(writes)
        .route_layer(middleware::from_fn_with_state(console.clone(), check_secret))
        .route("/api/sign-in", post(sign_in))
        .merge(files::routes())
        .layer(middleware::from_fn_with_state(console.clone(), check_site))
        .with_state(console)
}

fn view<Arguments: DeserializeOwned + Send + 'static>(read: Work<Arguments>) -> MethodRouter<Arc<Console>> {
    get(async move |State(console): Shared, url: Uri, query: Result<Query<Arguments>, QueryRejection>| {
        let Query(arguments) =
            query.map_err(|refusal| Failure::of_arguments(refusal.status(), &refusal.body_text()))?;
        let reader = console.clone();
        let answer = console.watchers.answer(url.to_string(), move || read(&reader, arguments)).await?;
        Ok::<_, Failure>(Json(&*answer).into_response())
    })
}

fn action<Arguments: DeserializeOwned + Send + 'static>(act: Work<Arguments>) -> MethodRouter<Arc<Console>> {
    post(async move |State(console): Shared, body: Result<Json<Arguments>, JsonRejection>| {
        let Json(arguments) = body.map_err(|refusal| Failure::of_arguments(refusal.status(), &refusal.body_text()))?;
        let outcome = tokio::task::spawn_blocking(move || act(&console, arguments)).await;
        let outcome = outcome.map_err(|panic| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, &panic.to_string()))?;
        Ok::<_, Failure>(Json(outcome?))
    })
}

async fn rights(State(console): Shared) -> Json<Value> {
    Json(json!({"writes": console.access.allows_writes}))
}

#[derive(Deserialize)]
struct SignIn {
    password: String,
}

async fn sign_in(State(console): Shared, Json(SignIn { password }): Json<SignIn>) -> Result<Json<Value>, Failure> {
    Ok(Json(json!({"key": console.access.sign_in(&password).await?})))
}

async fn check_site(State(console): Shared, request: Request, next: Next) -> Result<Response, Failure> {
    console.access.check_site(request.headers())?;
    let mut response = next.run(request).await;
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}

async fn check_secret(State(console): Shared, request: Request, next: Next) -> Result<Response, Failure> {
    console.access.check_secret(request.headers())?;
    Ok(next.run(request).await)
}

async fn check_writes(State(console): Shared, request: Request, next: Next) -> Result<Response, Failure> {
    console.access.check_writes()?;
    let response = next.run(request).await;
    console.watchers.forget_answers();
    Ok(response)
}
