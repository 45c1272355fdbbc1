//! An error, as the page gets it.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::server::Outage;
use crate::text::shown;

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    #[serde(skip)]
    status: StatusCode,
    message: String,
    /// The field of the page's form that has the mistake.
    field: Option<&'static str>,
    /// Where the mistake is in that field's expression, in characters from 1.
    position: Option<usize>,
}

impl Failure {
    pub fn new(status: StatusCode, message: &str) -> Self {
        Self { status, message: shown(message), field: None, position: None }
    }

    /// Leaves out the words with which axum begins, since they mean nothing to someone who has mistyped an id.
    pub fn of_arguments(status: StatusCode, message: &str) -> Self {
        let cause = message.strip_prefix("Failed to deserialize").and_then(|rest| rest.split_once(": "));
        Self::new(status, cause.map_or(message, |(_, cause)| cause))
    }

    pub fn in_field(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }

    /// Reads an error such as `FILTER, at position 14: unknown name`.
    fn of_expression(message: &str) -> Option<Self> {
        let (option, rest) = message.split_once(", at position ")?;
        let (position, cause) = rest.split_once(": ")?;
        let (_, field) = [("FILTER", "filter"), ("BY", "by")].into_iter().find(|(name, _)| *name == option)?;
        Some(Self { position: position.parse().ok(), ..Self::new(StatusCode::BAD_REQUEST, cause).in_field(field) })
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let message = format!("{error:#}");
        let status = if error.is::<Outage>() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST };
        error.downcast().ok().or_else(|| Self::of_expression(&message)).unwrap_or_else(|| Self::new(status, &message))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}
