use std::collections::VecDeque;
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};

use super::Reply;
use super::wait::PATIENCE;

/// One connection.
///
/// Methods that take a `line` split it at spaces, except within 'single quotes'. Methods that take
/// `args` send any bytes.
pub struct Client {
    stream: BufReader<TcpStream>,
    pushes: VecDeque<Reply>,
}

impl Client {
    /// A RESP2 connection to a server that the test started.
    pub fn connect(port: u16) -> io::Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Self { stream: BufReader::new(stream), pushes: VecDeque::new() })
    }

    /// The reply, which may be an error.
    #[track_caller]
    pub fn call(&mut self, args: &[impl AsRef<[u8]>]) -> Reply {
        self.write(&encode(args));
        self.receive()
    }

    /// The reply, which may be an error.
    #[track_caller]
    pub fn try_run(&mut self, line: &str) -> Reply {
        self.call(&split(line))
    }

    /// The reply, which must not be an error.
    #[track_caller]
    pub fn run(&mut self, line: &str) -> Reply {
        self.try_run(line).accepted(line)
    }

    /// Asserts how the reply displays.
    #[track_caller]
    pub fn expect(&mut self, line: &str, expected: &str) {
        assert_eq!(self.try_run(line).to_string(), expected, "{line}");
    }

    /// Asserts that the reply is an error with this code, and returns its text.
    #[track_caller]
    pub fn expect_error(&mut self, line: &str, code: &str) -> String {
        match self.try_run(line) {
            Reply::Error(text) if text.split(' ').next() == Some(code) => text,
            other => panic!("{line} -> {other}, not the error {code}"),
        }
    }

    /// Sends a command without waiting for its reply.
    #[track_caller]
    pub fn send(&mut self, line: &str) {
        self.write(&encode(&split(line)));
    }

    /// The next reply. Pushes that come before it are set aside.
    #[track_caller]
    pub fn receive(&mut self) -> Reply {
        loop {
            match Reply::read(&mut self.stream).expect("a reply") {
                push @ Reply::Push(_) => self.pushes.push_back(push),
                reply => return reply,
            }
        }
    }

    /// Sends all the commands in one write, then reads their replies.
    #[track_caller]
    pub fn call_all(&mut self, commands: &[Vec<impl AsRef<[u8]>>]) -> Vec<Reply> {
        let bytes: Vec<u8> = commands.iter().flat_map(|args| encode(args)).collect();
        self.write(&bytes);
        commands.iter().map(|_| self.receive()).collect()
    }

    /// Pipelines the lines, none of which may get an error.
    #[track_caller]
    pub fn run_all(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Reply> {
        let lines: Vec<_> = lines.into_iter().collect();
        let commands: Vec<_> = lines.iter().map(|line| split(line.as_ref())).collect();
        let replies = self.call_all(&commands);
        for (line, reply) in lines.iter().zip(&replies) {
            assert!(!reply.is_error(), "{} -> {reply}", line.as_ref());
        }
        replies
    }

    /// Waits for a RESP3 push.
    #[track_caller]
    pub fn next_push(&mut self) -> Reply {
        match self.pushes.pop_front() {
            Some(push) => push,
            None => Reply::read(&mut self.stream).expect("a push"),
        }
    }

    /// Every push that the server has sent so far.
    #[track_caller]
    pub fn take_pushes(&mut self) -> Vec<Reply> {
        self.run("PING");
        self.pushes.drain(..).collect()
    }

    /// Sends bytes as they are.
    #[track_caller]
    pub fn write(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).expect("an open connection");
    }
}

fn split(line: &str) -> Vec<&str> {
    let mut args = Vec::new();
    for (index, part) in line.split('\'').enumerate() {
        if index % 2 == 1 {
            args.push(part);
        } else {
            args.extend(part.split_whitespace());
        }
    }
    args
}

fn encode(args: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", args.len()).into_bytes();
    for arg in args {
        bytes.extend(format!("${}\r\n", arg.as_ref().len()).as_bytes());
        bytes.extend(arg.as_ref());
        bytes.extend(b"\r\n");
    }
    bytes
}
