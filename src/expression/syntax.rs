//! This file has the grammar.
//! An expression is kept flat, operands before their operator, so that a long one needs no deep recursion.

use super::arithmetic::{Binary, Comparison, Unary};
use super::mistake::{Checked, Mistake};
use super::params::Constant;
use super::tokens::{self, Token, is_in_word, unescape};
use crate::refusal::quoted;

const MAX_BYTES: usize = 4 * 1024;
const MAX_DEPTH: usize = 32;

/// A `Scope` resolves these names.
#[derive(Clone)]
pub enum Name<'a> {
    /// A word stands alone, as in `view`.
    Word(&'a [u8]),
    /// A field follows a dot, as in `.price`.
    Field(&'a [u8]),
    /// A member follows a word, as in `values.view` or `values["view"]`.
    Member(&'a [u8], Box<[u8]>),
}

#[derive(Clone)]
pub enum SyntaxNode<'a> {
    Constant(Constant),
    Param(&'a [u8]),
    Name(Name<'a>),
    /// The elements are constants and parameters, each with its offset in the text.
    List(Vec<(usize, SyntaxNode<'a>)>),
    Unary(Unary),
    Binary(Binary),
    In,
    If,
}

const FUNCTIONS: [(&str, SyntaxNode<'static>); 10] = [
    ("abs", SyntaxNode::Unary(Unary::Abs)),
    ("coalesce", SyntaxNode::Binary(Binary::Coalesce)),
    ("if", SyntaxNode::If),
    ("ln", SyntaxNode::Unary(Unary::Ln)),
    ("log10", SyntaxNode::Unary(Unary::Log10)),
    ("max", SyntaxNode::Binary(Binary::Max)),
    ("min", SyntaxNode::Binary(Binary::Min)),
    ("sign", SyntaxNode::Unary(Unary::Sign)),
    ("sqrt", SyntaxNode::Unary(Unary::Sqrt)),
    ("wilson", SyntaxNode::Binary(Binary::Wilson)),
];

/// A level says how tightly an operator binds. The loosest is first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Minus,
    Power,
}

/// Returns an operator's level, the level of its right operand, and its node.
fn infix(token: Token<'_>) -> Option<(Level, Level, SyntaxNode<'static>)> {
    let Token::Word(word) = token else { return None };
    let compare = |comparison| (Level::Comparison, Level::Sum, SyntaxNode::Binary(Binary::Compare(comparison)));
    Some(match word {
        b"or" | b"||" => (Level::Or, Level::And, SyntaxNode::Binary(Binary::Or)),
        b"and" | b"&&" => (Level::And, Level::Not, SyntaxNode::Binary(Binary::And)),
        b"==" => compare(Comparison::Equal),
        b"!=" => compare(Comparison::Unequal),
        b"<" => compare(Comparison::Less),
        b"<=" => compare(Comparison::AtMost),
        b">" => compare(Comparison::Greater),
        b">=" => compare(Comparison::AtLeast),
        b"in" | b"not" => (Level::Comparison, Level::Sum, SyntaxNode::In),
        b"+" => (Level::Sum, Level::Product, SyntaxNode::Binary(Binary::Add)),
        b"-" => (Level::Sum, Level::Product, SyntaxNode::Binary(Binary::Subtract)),
        b"*" => (Level::Product, Level::Minus, SyntaxNode::Binary(Binary::Multiply)),
        b"/" => (Level::Product, Level::Minus, SyntaxNode::Binary(Binary::Divide)),
        b"**" => (Level::Power, Level::Minus, SyntaxNode::Binary(Binary::Power)),
        _ => return None,
    })
}

pub struct Syntax<'a> {
    pub text: &'a [u8],
    /// Each node comes with its offset in the text.
    pub(super) nodes: Vec<(usize, SyntaxNode<'a>)>,
}

impl<'a> Syntax<'a> {
    pub fn parse(text: &'a [u8]) -> Checked<Self> {
        if text.len() > MAX_BYTES {
            let problem =
                format!("the expression is {} bytes, and the limit is 4 KiB; a long list can be a PARAM", text.len());
            return Err(Mistake::new(MAX_BYTES, problem));
        }
        let nodes = Vec::with_capacity(text.len().min(16));
        let mut parser = Parser { text, rest: text, offset: 0, token: Token::End, depth: 0, nodes };
        parser.advance()?;
        parser.expression(Level::Or)?;
        if parser.token == Token::End {
            Ok(Self { text, nodes: parser.nodes })
        } else {
            Err(parser.expected("an operator"))
        }
    }
}

struct Parser<'a> {
    text: &'a [u8],
    /// This is the text after the current token.
    rest: &'a [u8],
    offset: usize,
    token: Token<'a>,
    depth: usize,
    nodes: Vec<(usize, SyntaxNode<'a>)>,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Checked<()> {
        tokens::next(&mut self.rest, self.text.len()).map(|next| (self.offset, self.token) = next)
    }

    fn take(&mut self, word: &[u8]) -> Checked<bool> {
        if self.token == Token::Word(word) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expect(&mut self, word: &[u8], what: &str) -> Checked<()> {
        if self.take(word)? { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&self, what: &str) -> Mistake {
        let spelling = &self.text[self.offset..self.text.len() - self.rest.len()];
        let found = if self.token == Token::End { "the end".into() } else { quoted(spelling) };
        let fix = match (&*spelling.to_ascii_lowercase(), &self.text[..self.offset]) {
            (b"and" | b"or" | b"not" | b"in", _) if spelling.iter().any(u8::is_ascii_uppercase) => {
                "; words of the language are lower case"
            }
            (_, before) if before.trim_ascii_end().ends_with(b"NOT") => "; words of the language are lower case",
            (b"not" | b"!", _) => "; put it in brackets, with what it applies to",
            (b"is", _) => "; compare with == or !=, even to null",
            (b">", [.., b'<']) => "; unequal is written !=",
            (b",", _) => "; a list goes in square brackets, and a decimal point is a dot",
            _ => "",
        };
        Mistake::new(self.offset, format!("expected {what}, but found {found}{fix}"))
    }

    fn nested(&mut self, loosest: Level) -> Checked<()> {
        if self.depth == MAX_DEPTH {
            return Err(Mistake::new(self.offset, format!("the expression is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        self.expression(loosest).map(|()| self.depth -= 1)
    }

    fn expression(&mut self, loosest: Level) -> Checked<()> {
        let offset = self.offset;
        if loosest <= Level::Not && (self.take(b"not")? || self.take(b"!")?) {
            self.nested(Level::Not)?;
            self.nodes.push((offset, SyntaxNode::Unary(Unary::Not)));
        } else if self.take(b"-")? {
            self.nested(Level::Minus)?;
            self.nodes.push((offset, SyntaxNode::Unary(Unary::Negate)));
        } else {
            self.operand()?;
        }
        let mut last = None;
        while let Some((level, right, node)) = infix(self.token).filter(|(level, ..)| *level >= loosest) {
            let (offset, is_negated) = (self.offset, self.token == Token::Word(b"not"));
            if last.replace(level) == Some(Level::Comparison) && level == Level::Comparison {
                return Err(Mistake::new(offset, "comparisons don't chain; write a < b and b < c"));
            }
            self.advance()?;
            if is_negated {
                self.expect(b"in", "'in'")?;
            }
            if level == Level::Power { self.nested(right) } else { self.expression(right) }?;
            self.nodes.push((offset, node));
            self.nodes.extend(is_negated.then_some((offset, SyntaxNode::Unary(Unary::Not))));
        }
        Ok(())
    }

    fn operand(&mut self) -> Checked<()> {
        let offset = self.offset;
        let node = match (self.constant()?, self.token) {
            (Some(constant), _) => constant,
            (_, Token::Word(b"(")) => {
                self.advance()?;
                self.nested(Level::Or)?;
                return self.expect(b")", "an operator or ')'");
            }
            (_, Token::Word(b"[")) => self.list()?,
            (_, Token::Member(field)) => self.advance().map(|()| SyntaxNode::Name(Name::Field(field)))?,
            (_, token @ Token::Word(word)) if is_in_word(word[0]) && infix(token).is_none() => self.named(word)?,
            _ => return Err(self.expected("a value")),
        };
        self.nodes.push((offset, node));
        Ok(())
    }

    /// Parses a literal or a parameter, if one is next.
    fn constant(&mut self) -> Checked<Option<SyntaxNode<'a>>> {
        let node = match self.token {
            Token::Number(number) => SyntaxNode::Constant(Constant::Number(number)),
            Token::Text(text) => SyntaxNode::Constant(Constant::Text(unescape(text).into_vec().into())),
            Token::Word(b"true") => SyntaxNode::Constant(Constant::Number(1.0)),
            Token::Word(b"false") => SyntaxNode::Constant(Constant::Number(0.0)),
            Token::Word(b"null") => SyntaxNode::Constant(Constant::Null),
            Token::Param(name) => SyntaxNode::Param(name),
            _ => return Ok(None),
        };
        self.advance().map(|()| Some(node))
    }

    fn list(&mut self) -> Checked<SyntaxNode<'a>> {
        let mut elements = Vec::new();
        self.advance()?;
        while !self.take(b"]")? {
            if !elements.is_empty() {
                self.expect(b",", "',' or ']'")?;
            }
            let offset = self.offset;
            if self.take(b"-")? {
                let Token::Number(number) = self.token else { return Err(self.expected("a number")) };
                self.token = Token::Number(-number);
            }
            elements.push((offset, self.constant()?.ok_or_else(|| self.expected("a literal or a $parameter"))?));
        }
        Ok(SyntaxNode::List(elements))
    }

    fn named(&mut self, word: &'a [u8]) -> Checked<SyntaxNode<'a>> {
        let offset = self.offset;
        self.advance()?;
        let member = match self.token {
            Token::Word(b"(") => return self.call(offset, word),
            Token::Member(member) => self.advance().map(|()| member.into())?,
            Token::Word(b"[") => {
                self.advance()?;
                let Token::Text(text) = self.token else { return Err(self.expected("a name in quotes")) };
                self.advance()?;
                self.expect(b"]", "']'").map(|()| unescape(text))?
            }
            _ => return Ok(SyntaxNode::Name(Name::Word(word))),
        };
        Ok(SyntaxNode::Name(Name::Member(word, member)))
    }

    fn call(&mut self, offset: usize, name: &[u8]) -> Checked<SyntaxNode<'a>> {
        let Some((name, node)) = FUNCTIONS.into_iter().find(|(known, _)| known.as_bytes() == name) else {
            let known = FUNCTIONS.map(|(name, _)| name).join(", ");
            return Err(Mistake::new(offset, format!("unknown function {}; known: {known}", quoted(name))));
        };
        let wanted = match node {
            SyntaxNode::Unary(_) => 1,
            SyntaxNode::Binary(_) => 2,
            _ => 3,
        };
        let mut given = 0;
        while self.take(if given == 0 { b"(" } else { b"," })? {
            self.nested(Level::Or)?;
            given += 1;
        }
        self.expect(b")", "an operator, ',' or ')'")?;
        if given == wanted {
            Ok(node)
        } else {
            Err(Mistake::new(offset, format!("{name} takes {wanted} in its brackets, not {given}")))
        }
    }
}
