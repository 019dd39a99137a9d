//! Reads a pickle as a graph of plain values. Nothing is imported, called or copied.
//!
//! A pickle refers to an object before it is filled, as it does to a layer that is used twice. So
//! each object has one place in a list, and others point to it.

const MAX_OBJECTS: usize = 4_000_000;
const CUT_SHORT: &str = "its pickle is cut short";
const DAMAGED: &str = "its pickle is damaged";

/// An object's place in its [`Pickle`].
pub(super) type Id = usize;

#[derive(Debug, Default, PartialEq)]
pub(super) enum Value<'a> {
    /// Also stands for an integer of more than 64 bits, such as a generator's state.
    #[default]
    None,
    Number(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// A class or function, by its module and name.
    Global(&'a str, &'a str),
    /// A tuple, list or set, whose contents are the object's items.
    Sequence,
    /// Its items are keys and values in turn.
    Dict,
    /// What Python would get by calling the first with the second's items.
    Call(Id, Id),
    /// A storage of tensors, which this object describes.
    Persistent(Id),
}

#[derive(Debug, Default)]
pub(super) struct Object<'a> {
    pub value: Value<'a>,
    pub items: Vec<Id>,
    /// Whether its items were set under keys.
    pub is_keyed: bool,
    pub state: Option<Id>,
}

#[derive(Debug)]
pub(super) struct Pickle<'a> {
    objects: Vec<Object<'a>>,
    pub root: Id,
}

impl<'a> std::ops::Index<Id> for Pickle<'a> {
    type Output = Object<'a>;

    fn index(&self, id: Id) -> &Object<'a> {
        &self.objects[id]
    }
}

impl<'a> Pickle<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, String> {
        let mut machine = Machine { bytes, ..Machine::default() };
        while !machine.step()? {
            if machine.objects.len().max(machine.stack.len()).max(machine.marks.len()) > MAX_OBJECTS
            {
                return Err(format!(
                    "its pickle holds more than the limit of {MAX_OBJECTS} objects"
                ));
            }
        }
        Ok(Self { root: machine.pop()?, objects: machine.objects })
    }

    /// The module, the name and the arguments of what Python would call to make this object.
    pub fn call(&self, id: Id) -> Option<(&'a str, &'a str, &[Id])> {
        let Value::Call(callable, arguments) = self[id].value else { return None };
        let Value::Global(module, name) = self[callable].value else { return None };
        Some((module, name, &self[arguments].items))
    }

    /// The keys and values of a dictionary, and the positions and items of a sequence.
    pub fn entries(&self, id: Id) -> Vec<(String, Id)> {
        let key = |id: Id| match self[id].value {
            Value::Text(text) => Some(text.to_owned()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        match &self[id] {
            Object { is_keyed: true, items, .. } => {
                items.chunks_exact(2).filter_map(|pair| Some((key(pair[0])?, pair[1]))).collect()
            }
            Object { items, .. } => {
                items.iter().enumerate().map(|(at, &item)| (at.to_string(), item)).collect()
            }
        }
    }

    pub fn number(&self, id: Id) -> Option<f64> {
        if let Value::Number(number) = self[id].value { Some(number) } else { None }
    }
}

#[derive(Default)]
struct Machine<'a> {
    bytes: &'a [u8],
    objects: Vec<Object<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: std::collections::HashMap<u64, Id>,
}

type Step<T> = Result<T, &'static str>;

impl<'a> Machine<'a> {
    /// Does one instruction of protocols 2 to 5. True at the end.
    fn step(&mut self) -> Step<bool> {
        match self.take(1)?[0] {
            b'.' => return Ok(true),
            0x80 => drop(self.unsigned(1)?),
            0x95 => drop(self.unsigned(8)?),
            b'(' => self.marks.push(self.stack.len()),
            b'0' => drop(self.pop()?),
            b'1' => drop(self.marked()?),
            code @ (b'q' | b'r' | 0x94) => {
                let key = if code == 0x94 {
                    self.memo.len() as u64
                } else {
                    self.unsigned(if code == b'q' { 1 } else { 4 })?
                };
                self.memo.insert(key, *self.stack.last().ok_or(DAMAGED)?);
            }
            code @ (b'h' | b'j') => {
                let key = self.unsigned(if code == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or(DAMAGED)?);
            }
            code @ (b'a' | b's' | b'e' | b'u' | 0x90) => {
                let items = match code {
                    b'a' => self.last(1)?,
                    b's' => self.last(2)?,
                    _ => self.marked()?,
                };
                let object = self.top()?;
                object.is_keyed |= matches!(code, b's' | b'u');
                object.items.extend(items);
            }
            b'b' => {
                let state = self.pop()?;
                self.top()?.state = Some(state);
            }
            code @ (b't' | 0x91 | 0x85..=0x87) => {
                let items = if matches!(code, b't' | 0x91) {
                    self.marked()?
                } else {
                    self.last(usize::from(code - 0x84))?
                };
                self.push(Object { value: Value::Sequence, items, ..Object::default() });
            }
            code => {
                let value = self.value(code)?;
                self.push(Object { value, ..Object::default() });
            }
        }
        Ok(false)
    }

    /// What an instruction that makes an object without items gives.
    fn value(&mut self, code: u8) -> Step<Value<'a>> {
        let text = |bytes| str::from_utf8(bytes).map_err(|_| DAMAGED);
        Ok(match code {
            b'N' => Value::None,
            0x88 | 0x89 => Value::Number(f64::from(0x89 - code)),
            b'K' => Value::Number(self.unsigned(1)? as f64),
            b'M' => Value::Number(self.unsigned(2)? as f64),
            b'J' => Value::Number(f64::from(self.unsigned(4)? as i32)),
            b'G' => Value::Number(f64::from_bits(self.unsigned(8)?.swap_bytes())),
            0x8a | 0x8b => match self.counted(if code == 0x8a { 1 } else { 4 })? {
                bytes @ [.., top] if bytes.len() <= 8 => {
                    let sign = -i64::from(top >> 7);
                    Value::Number(
                        bytes.iter().rfold(sign, |number, &byte| number << 8 | i64::from(byte))
                            as f64,
                    )
                }
                _ => Value::None,
            },
            0x8c => Value::Text(text(self.counted(1)?)?),
            b'X' => Value::Text(text(self.counted(4)?)?),
            b'C' | b'U' => Value::Bytes(self.counted(1)?),
            b'B' | b'T' => Value::Bytes(self.counted(4)?),
            0x8e | 0x96 => Value::Bytes(self.counted(8)?),
            b')' | b']' | 0x8f => Value::Sequence,
            b'}' => Value::Dict,
            b'c' => Value::Global(text(self.line()?)?, text(self.line()?)?),
            b'Q' => Value::Persistent(self.pop()?),
            0x93 | b'R' | 0x81 | 0x92 => {
                let operands = self.last(if code == 0x92 { 3 } else { 2 })?;
                match (code, &self.objects[operands[0]].value, &self.objects[operands[1]].value) {
                    (0x93, &Value::Text(module), &Value::Text(name)) => Value::Global(module, name),
                    _ => Value::Call(operands[0], operands[1]),
                }
            }
            _ => return Err("its pickle is damaged, or of a protocol before 2"),
        })
    }

    fn take(&mut self, count: usize) -> Step<&'a [u8]> {
        self.bytes.split_off(..count).ok_or(CUT_SHORT)
    }

    fn unsigned(&mut self, bytes: usize) -> Step<u64> {
        Ok(self.take(bytes)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// Bytes that follow their length.
    fn counted(&mut self, length_bytes: usize) -> Step<&'a [u8]> {
        let length = self.unsigned(length_bytes)?;
        self.take(length.try_into().map_err(|_| CUT_SHORT)?)
    }

    fn line(&mut self) -> Step<&'a [u8]> {
        let length = self.bytes.iter().position(|&byte| byte == b'\n').ok_or(CUT_SHORT)?;
        Ok(&self.take(length + 1)?[..length])
    }

    fn push(&mut self, object: Object<'a>) {
        self.stack.push(self.objects.len());
        self.objects.push(object);
    }

    fn pop(&mut self) -> Step<Id> {
        self.stack.pop().ok_or(DAMAGED)
    }

    fn top(&mut self) -> Step<&mut Object<'a>> {
        Ok(&mut self.objects[*self.stack.last().ok_or(DAMAGED)?])
    }

    fn last(&mut self, count: usize) -> Step<Vec<Id>> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or(DAMAGED)?))
    }

    /// What has been pushed since the latest mark.
    fn marked(&mut self) -> Step<Vec<Id>> {
        let mark = self.marks.pop().ok_or(DAMAGED)?;
        self.last(self.stack.len().checked_sub(mark).ok_or(DAMAGED)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_pickle_cannot_take_much_memory_or_stack() {
        // Each round pairs the memo with itself, and stores the pair.
        let doubling = [&b"Nq\0"[..], &b"h\0\x86q\0".repeat(60), b"."].concat();
        let nested = [&b"N"[..], &[0x85; 100_000], b"."].concat();
        assert_eq!(
            [&doubling, &nested].map(|bytes| Pickle::read(bytes).unwrap().objects.len()),
            [61, 100_001]
        );
        assert!(Pickle::read(b"X\xff\xff\xff\xff.").unwrap_err().contains("cut short"));
        assert!(Pickle::read(&vec![b'N'; MAX_OBJECTS + 1]).unwrap_err().contains("objects"));
    }

    #[test]
    fn a_second_reference_sees_what_was_put_in_after_the_first() {
        let pickle = Pickle::read(b"\x80\x02]q\0J\xf9\xff\xff\xffah\0\x86.").unwrap();
        let [first, second] = pickle[pickle.root].items[..] else { panic!("a pair") };
        assert!(first == second && pickle.number(pickle[second].items[0]) == Some(-7.0));
    }
}
