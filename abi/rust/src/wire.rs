//! The ABI's messages: runs of tag, size and content.

#[derive(Default)]
pub(crate) struct Message(Vec<u8>);

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Message {
    pub fn bytes(mut self, tag: u32, content: impl AsRef<[u8]>) -> Self {
        let content = content.as_ref();
        self.0.extend(tag.to_le_bytes());
        self.0.extend((content.len() as u32).to_le_bytes());
        self.0.extend(content);
        self
    }

    pub fn number(self, tag: u32, number: usize) -> Self {
        self.bytes(tag, word(number))
    }

    pub fn flag(self, tag: u32, flag: bool) -> Self {
        self.number(tag, flag.into())
    }

    pub fn each<T, C: AsRef<[u8]>>(
        self,
        tag: u32,
        items: impl IntoIterator<Item = T>,
        encode: impl Fn(T) -> C,
    ) -> Self {
        items.into_iter().fold(self, |message, item| message.bytes(tag, encode(item)))
    }
}

pub(crate) fn word(number: usize) -> [u8; 4] {
    (number as u32).to_le_bytes()
}

/// A message from the host, or one field's content.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn all(self, tag: u32) -> impl Iterator<Item = Reader<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || loop {
            let (found, after) = rest.split_first_chunk()?;
            let (size, after) = after.split_first_chunk()?;
            let content;
            (content, rest) = after.split_at(u32::from_le_bytes(*size) as usize);
            if u32::from_le_bytes(*found) == tag {
                return Some(Reader(content));
            }
        })
    }

    pub fn get(self, tag: u32) -> Reader<'a> {
        self.all(tag).last().unwrap_or_default()
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.0).into_owned()
    }

    pub fn fixed<const N: usize>(self) -> [u8; N] {
        self.0.try_into().unwrap_or([0; N])
    }

    pub fn number(self) -> u32 {
        u32::from_le_bytes(self.fixed())
    }
}
