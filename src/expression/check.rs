//! This file resolves an expression's names, checks its types, and makes its program.

use std::sync::Arc;

use smallvec::SmallVec;

use super::arithmetic::{Binary, Comparison};
use super::mistake::{Checked, Mistake};
use super::params::{Constant, ConstantSet, ParamValue, Params};
use super::program::{NULL, Program, Step};
use super::syntax::{Name, Syntax, SyntaxNode};

const TEXT_MEETS_NUMBER: &str = "a text meets a number here; \"7\" in quotes is a text, and 7 a number";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Text,
    /// A set contains texts, and can only follow `in`.
    Set,
}

pub trait Scope {
    type Variable: Copy + PartialEq;

    /// The error says why the name can't be used, and which names can.
    fn resolve(&self, name: &Name<'_>) -> Result<(Self::Variable, Kind), String>;
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    /// Null is accepted wherever a number or a text is.
    Null,
    Number,
    Text,
}

/// Only a `ParamValue` adds steps to the program. A list or a set becomes part of the step for `in`.
enum Operand<V> {
    Value(Type),
    List(Arc<ConstantSet>),
    Set(V),
}

struct Checker<'a, S: Scope> {
    scope: &'a S,
    params: Option<&'a Params>,
    program: Program<S::Variable>,
    /// Each operand comes with its offset in the text.
    stack: SmallVec<[(usize, Operand<S::Variable>); 8]>,
}

impl Syntax<'_> {
    /// The result must be a number or null, as a test and a score are. `params` is `None` where none can be given.
    pub fn check<S: Scope>(&self, scope: &S, params: Option<&Params>) -> Checked<Program<S::Variable>> {
        let program = Program::with_capacity(self.nodes.len());
        let mut checker = Checker { scope, params, program, stack: SmallVec::new() };
        for (offset, node) in &self.nodes {
            let operand = checker.node(*offset, node)?;
            checker.stack.push((*offset, operand));
            checker.program.stack_size = checker.program.stack_size.max(checker.stack.len());
        }
        checker.pop_number().map(|()| checker.program)
    }
}

impl<'a, S: Scope> Checker<'a, S> {
    fn pop(&mut self) -> (usize, Operand<S::Variable>) {
        self.stack.pop().expect("the grammar gives each operator its operands")
    }

    fn pop_value(&mut self) -> Checked<Type> {
        match self.pop() {
            (_, Operand::Value(kind)) => Ok(kind),
            (offset, _) => Err(Mistake::new(
                offset,
                "this holds several values, and can only follow 'in', as in \"a\" in ..., or come before 'in tags'",
            )),
        }
    }

    fn pop_number(&mut self) -> Checked<()> {
        match self.stack.last() {
            Some((offset, Operand::Value(Type::Text))) => Err(Mistake::new(
                *offset,
                "this is a text, where a number or a test is needed; compare it with == or 'in'",
            )),
            _ => self.pop_value().map(drop),
        }
    }

    /// Pops two values that must have the same type, because they are compared or chosen between.
    fn pop_alike(&mut self, offset: usize) -> Checked<[Type; 2]> {
        match [self.pop_value()?, self.pop_value()?] {
            [Type::Number, Type::Text] | [Type::Text, Type::Number] => Err(Mistake::new(offset, TEXT_MEETS_NUMBER)),
            types => Ok(types),
        }
    }

    fn pop_choices(&mut self, offset: usize) -> Checked<Type> {
        self.pop_alike(offset).map(|[one, other]| if one == Type::Null { other } else { one })
    }

    fn node(&mut self, offset: usize, node: &'a SyntaxNode<'_>) -> Checked<Operand<S::Variable>> {
        let (step, result) = match node {
            SyntaxNode::Constant(constant) => self.constant(constant.clone()),
            SyntaxNode::Param(name) => match self.param(offset, name)? {
                ParamValue::One(constant) => self.constant(constant),
                ParamValue::Many(list) => return Ok(Operand::List(list)),
            },
            SyntaxNode::List(elements) => return self.list(elements).map(Operand::List),
            SyntaxNode::Name(name) => {
                match self.scope.resolve(name).map_err(|problem| Mistake::new(offset, problem))? {
                    (variable, Kind::Number) => (Step::Load(self.program.position_of(variable)), Type::Number),
                    (variable, Kind::Text) => (Step::LoadText(self.program.position_of(variable)), Type::Text),
                    (variable, Kind::Set) => return Ok(Operand::Set(variable)),
                }
            }
            SyntaxNode::Unary(unary) => (self.pop_number().map(|()| Step::Unary(*unary))?, Type::Number),
            SyntaxNode::Binary(Binary::Coalesce) => (Step::Binary(Binary::Coalesce), self.pop_choices(offset)?),
            SyntaxNode::Binary(binary @ Binary::Compare(comparison)) => match self.pop_alike(offset)? {
                [Type::Text, Type::Text] => (Step::CompareTexts(*comparison), Type::Number),
                _ => (Step::Binary(*binary), Type::Number),
            },
            SyntaxNode::Binary(binary) => {
                (self.pop_number().and_then(|()| self.pop_number()).map(|()| Step::Binary(*binary))?, Type::Number)
            }
            SyntaxNode::If => {
                (Step::If, self.pop_choices(offset).and_then(|result| self.pop_number().map(|()| result))?)
            }
            SyntaxNode::In => (self.search(offset)?, Type::Number),
        };
        self.program.steps.push(step);
        Ok(Operand::Value(result))
    }

    fn constant(&mut self, constant: Constant) -> (Step<S::Variable>, Type) {
        match constant {
            Constant::Null => (Step::Number(NULL), Type::Null),
            Constant::Number(number) => (Step::Number(number), Type::Number),
            Constant::Text(text) => (self.program.add_literal(text), Type::Text),
        }
    }

    fn param(&mut self, offset: usize, name: &'a [u8]) -> Checked<ParamValue> {
        let params = self.params.ok_or_else(|| Mistake::new(offset, "parameters can be used in FILTER and BY only"))?;
        params.get(name).cloned().map_err(|problem| Mistake::new(offset, problem))
    }

    fn list(&mut self, elements: &'a [(usize, SyntaxNode<'_>)]) -> Checked<Arc<ConstantSet>> {
        let constant = |(offset, node): &'a (usize, SyntaxNode<'_>)| match node {
            SyntaxNode::Param(name) => match self.param(*offset, name)? {
                ParamValue::One(constant) => Ok(constant),
                ParamValue::Many(_) => {
                    Err(Mistake::new(*offset, "this parameter is an array; put it straight after 'in'"))
                }
            },
            SyntaxNode::Constant(constant) => Ok(constant.clone()),
            _ => unreachable!("the grammar lets nothing else into a list"),
        };
        let constants = elements.iter().map(constant).collect::<Checked<Vec<_>>>()?;
        Ok(Arc::new(ConstantSet::new(constants)))
    }

    fn search(&mut self, offset: usize) -> Checked<Step<S::Variable>> {
        let (right_offset, right) = self.pop();
        if let Operand::Set(set) = right
            && let Some((_, Operand::List(list))) = self.stack.last()
        {
            let step = (!list.has_numbers()).then(|| Step::AnyInSet(set, list.clone()));
            self.stack.pop();
            return step.ok_or_else(|| Mistake::new(offset, TEXT_MEETS_NUMBER));
        }
        let left = self.pop_value()?;
        match right {
            Operand::Set(set) if left != Type::Number => Ok(Step::InSet(set)),
            Operand::List(list) if !list.has_numbers() && left != Type::Number => Ok(Step::InTexts(list)),
            Operand::List(list) if !list.has_texts() && left != Type::Text => Ok(Step::InNumbers(list)),
            // No value is in null. `x < null` is always false, so that step gives the right result.
            Operand::Value(Type::Null) => Ok(Step::Binary(Binary::Compare(Comparison::Less))),
            Operand::Value(_) => Err(Mistake::new(
                right_offset,
                "after 'in' comes tags, a list in square brackets, or a parameter that is an array",
            )),
            _ => Err(Mistake::new(offset, TEXT_MEETS_NUMBER)),
        }
    }
}
